"""What a JavaScript expression may be, where that is written out in its module."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.languages.javascript.syntax.objects import key_of, value_of
from cskill.languages.javascript.syntax.scopes import Scopes, is_assigned
from cskill.languages.javascript.syntax.source import ACCESSES, Source, arguments, call_of, operator, parts
from cskill.languages.steps import pattern_words

_MAX_DEPTH = 6
_WRAPPERS = ("Set", "Object.freeze", "Array.from")
_CHANGES = ("add", "push", "unshift", "splice", "set")
_GIVE_EACH_ITEM = ("forEach", "map", "flatMap", "filter", "find", "some", "every")

Nodes = list[Node] | None
"""None if they cannot be told."""


class Bound(NamedTuple):
    """A parameter or a declaration that is given a value."""

    pattern: Node


def for_each(nodes: Iterable[Node] | None, find: Callable[[Node], Nodes]) -> Nodes:
    found = [find(node) for node in nodes or ()]
    return None if nodes is None or None in found else [node for some in found for node in some or ()]


def word_lists(source: Source, word: str) -> Iterator[set[str]]:
    for found in re.finditer(re.escape(word.encode()), source.data):
        token = source.root.descendant_for_byte_range(*found.span())
        holder = token and token.parent and token.parent.parent
        if token is not None and token.type == "regex_pattern":
            yield pattern_words(source.text(token))
        elif (
            token is not None
            and holder is not None
            and token.type == "string_fragment"
            and holder.type == "array"
        ):
            yield set(filter(None, map(source.string, parts(holder))))


class Constants:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._source = scopes.source

    def values(self, expression: Node | None, depth: int = 0) -> Nodes:
        """The literals that it may be. A parameter stands for itself, by its declaration."""
        node = self._scopes.follow(expression)
        if expression is None or node is None or depth > _MAX_DEPTH or self._is_changed(expression):
            return None
        if node.type in ACCESSES:
            name = self._source.member_name(node)
            return self._members(self.values(parts(node)[0], depth + 1), name[0], depth) if name else None
        if node.type in ("call_expression", "new_expression"):
            is_wrapper = self._source.text(parts(node)[0]) in _WRAPPERS and len(arguments(node)) == 1
            return self.values(arguments(node)[0], depth + 1) if is_wrapper else [node]
        if node.type != "identifier":
            return [node]
        declaration = self._scopes.declaration_of(node)
        if declaration is None or any(map(is_assigned, self._scopes.references(declaration))):
            return None
        return self._bound_to(declaration, depth + 1)

    def items(self, expression: Node | None, depth: int = 0) -> Nodes:
        """Of a list or a set; of a map, the keys."""

        def of_one(holder: Node) -> Nodes:
            callee = self._source.text(parts(holder)[0]) if holder.type == "call_expression" else ""
            if holder.type == "new_expression" and self._source.text(parts(holder)[0]) == "Map":
                pairs = self.items(next(iter(arguments(holder)), None), depth + 1)
                return for_each(
                    pairs,
                    lambda it: (
                        self.values(parts(it)[0], depth + 1) if it.type == "array" and parts(it) else None
                    ),
                )
            if callee == "Object.keys":
                return self.keys(next(iter(arguments(holder)), None), depth + 1)
            if callee == "Object.values":
                keys = self.keys(next(iter(arguments(holder)), None), depth + 1)
                return for_each(keys, lambda key: self.values(value_of(key), depth + 1))
            return for_each(parts(holder), of_part) if holder.type == "array" else None

        def of_part(part: Node) -> Nodes:
            is_spread = part.type == "spread_element"
            return self.items(parts(part)[0], depth + 1) if is_spread else self.values(part, depth + 1)

        return for_each(self.values(expression, depth), of_one)

    def keys(self, expression: Node | None, depth: int = 0) -> Nodes:
        """Of an object."""

        def of_part(part: Node) -> Nodes:
            key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
            return None if key.type in ("spread_element", "computed_property_name", "ERROR") else [key]

        holders = self.values(expression, depth)
        return for_each(holders, lambda it: for_each(parts(it), of_part) if it.type == "object" else None)

    def _members(self, holders: Nodes, name: str, depth: int) -> Nodes:
        def of_one(holder: Node) -> Nodes:
            key = key_of(self._source, holder, name) if holder.type == "object" else None
            return self.values(value_of(key), depth + 1) if key else None

        return for_each(holders, of_one)

    def _bound_to(self, pattern: Node, depth: int) -> Nodes:
        holder = pattern.parent
        if holder is None:
            return None
        if holder.type == "object_pattern":
            return self._members(self._bound_to(holder, depth), self._source.text(pattern), depth)
        if holder.type == "for_in_statement":
            find = self.items if operator(holder) == "of" else self.keys
            return find(holder.child_by_field_name("right"), depth)
        function = holder.parent if holder.type == "formal_parameters" else holder
        if function is None or holder.type not in ("formal_parameters", "arrow_function"):
            return None
        given = function.parent
        callee = parts(given.parent)[0] if given is not None and given.type == "arguments" else None
        method = self._source.member_name(callee) if callee is not None else None
        if callee is not None and method and method[0] in _GIVE_EACH_ITEM and parts(holder)[0] == pattern:
            return self.items(parts(callee)[0], depth)
        return [pattern] if pattern.type == "identifier" else None

    def _is_changed(self, expression: Node) -> bool:
        """Whether the module adds to the list or the object that a variable holds."""
        declaration = self._scopes.declaration_of(expression) if expression.type == "identifier" else None
        for reference in self._scopes.references(declaration) if declaration else ():
            holder, *outer = self._source.ancestors(reference)[:2]
            if holder.type in ACCESSES and parts(holder)[0] == reference:
                name = self._source.member_name(holder)
                if is_assigned(holder) or (name and name[0] in _CHANGES and call_of(holder)):
                    return True
            elif holder.type == "arguments" and self._source.text(parts(outer[0])[0]) == "Object.assign":
                return True
        return False
