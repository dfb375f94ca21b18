"""What a JavaScript expression does with a value. `languages/flow.py` follows it from there."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from cskill.base.text import Locator, Span
from cskill.languages.javascript.facts.callees import Callees
from cskill.languages.javascript.facts.conditions import JavaScriptConditions
from cskill.languages.javascript.facts.constants import Bound
from cskill.languages.javascript.syntax.scopes import Scopes, is_assigned
from cskill.languages.javascript.syntax.source import (
    ACCESSES,
    FUNCTIONS,
    arguments,
    call_of,
    inside_quotes,
    is_field,
    operator,
    parameters,
    parts,
    unwrapped,
)
from cskill.languages.loading import Position
from cskill.languages.steps import (
    KEEPS_ELEMENTS,
    Callee,
    Element,
    Exposed,
    Held,
    Lost,
    Operand,
    Passed,
    Read,
    Returned,
    Same,
    Step,
    Tested,
)

_TRANSPARENT = ("parenthesized_expression", "await_expression")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_EMPTY_VALUES = (
    "null",
    "undefined",
    "object",
    "array",
    "string",
    "number",
    "true",
    "false",
    "new_expression",
)
_CONDITIONS = ("if_statement", "ternary_expression", "while_statement", "do_statement")


class JavaScriptReader:
    """The tree may have errors: half-typed code gives the steps that can still be seen."""

    def __init__(self, scopes: Scopes, path: str, locator: Locator) -> None:
        self._scopes = scopes
        self._source = scopes.source
        self._callees = Callees(scopes)
        self._locator = locator
        self.path = path
        self.conditions = JavaScriptConditions(scopes, locator)

    def span(self, handle: Node | Bound) -> Span:
        return self._locator.span((handle.pattern if isinstance(handle, Bound) else handle).byte_range)

    def steps(self, handle: Node | Bound) -> Iterator[Step]:
        return self._binding(handle.pattern) if isinstance(handle, Bound) else self._use(handle)

    def parameter(self, function: Node, position: Position) -> Bound | None:
        declared = parameters(function)[: int(position) + 1]
        if any(part.type == "rest_pattern" for part in declared) or self._source.tokens(
            "arguments", function
        ):
            return None
        # One that is not declared goes nowhere, as does a value that is bound to the function's own node.
        return Bound(declared[-1] if len(declared) > int(position) else function)

    def argument(self, call: Node, position: Position) -> Node | None:
        given = arguments(call)[: int(position) + 1]
        is_plain = len(given) > int(position) and all(it.type != "spread_element" for it in given)
        return given[-1] if is_plain else None

    def callback(self, call: Node) -> Node | None:
        function = self._scopes.follow(next(iter(arguments(call)), None))
        return function if function is not None and function.type in FUNCTIONS else None

    def gives_promise(self, call: Node) -> bool:
        return True

    def spelled(self, member: str) -> Iterator[Span]:
        for token in self._source.tokens(member):
            holder = token.parent
            is_read = token.type == "property_identifier" and holder is not None and holder.type != "pair"
            if is_read or token.type == "shorthand_property_identifier_pattern":
                yield self.span(token)

    def options(self, call: Node, index: int) -> Iterator[tuple[str, Span, str | None]]:
        pending = arguments(call)[index : index + 1]
        for given in islice(pending, 20):
            options = self._scopes.follow(given)
            for part in parts(options) if options is not None and options.type == "object" else ():
                key = part.child_by_field_name("key") if part.type == "pair" else part
                if part.type == "spread_element":
                    pending += parts(part)
                elif key is not None and key.type not in ("method_definition", "computed_property_name"):
                    literal = self._source.string(
                        self._scopes.follow(part.child_by_field_name("value") or part)
                    )
                    place = inside_quotes(key) if key.type == "string" else key.byte_range
                    yield self._source.name(key), self._locator.span(place), literal

    def callee(self, call: Node) -> Callee | None:
        return self._callees.of(call)

    def _binding(self, pattern: Node) -> Iterator[Step]:
        kind = pattern.type
        if kind in ("assignment_pattern", "object_assignment_pattern"):
            yield from (Same(Bound(left)) for left in parts(pattern)[:1])
        elif kind == "object_pattern":
            yield from map(self._property, parts(pattern))
        elif kind == "array_pattern":
            yield from (
                Element(Bound(part)) if part.type != "rest_pattern" else Lost() for part in parts(pattern)
            )
        elif kind in _NAMES:
            yield from self._holders(self._scopes.references(pattern))

    def _holders(self, references: list[Node], assigned: Node | None = None) -> Iterator[Step]:
        is_replaced = any(self._is_replaced(node) for node in references if node != assigned)
        yield from (
            Same(node, "reassigned" if is_replaced else "plainly") for node in references if node != assigned
        )

    def _is_replaced(self, reference: Node) -> bool:
        """Assigned something other than nothing, a part of itself, or a default as in `args = args || {}`."""
        is_variable = reference.type in _NAMES
        assignment = reference.parent if not is_variable or reference in self._scopes.assigned else None
        if assignment is None or not is_assigned(reference):
            return False
        right = assignment.child_by_field_name("right")
        if right is not None and self._narrowed(right) == self._source.text(reference):
            return False
        if right is not None and operator(right) in ("||", "??"):
            left = right.child_by_field_name("left")
            return left is None or self._source.text(left) != self._source.text(reference)
        return operator(assignment) not in ("||=", "??=") and not (
            right and right.type in ("null", "undefined")
        )

    def _narrowed(self, value: Node) -> str | None:
        """The `list` in `list.filter(…).sort()`."""
        whole = None
        while value.type == "call_expression" and (member := self._source.member_name(parts(value)[0])):
            if member[0] not in KEEPS_ELEMENTS:
                return None
            whole = value = parts(parts(value)[0])[0]
        return whole and self._source.text(whole)

    def _property(self, part: Node) -> Step:
        if part.type == "rest_pattern":
            return Held(Bound(parts(part)[0]), None) if parts(part) else Lost()
        key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
        if key.type == "computed_property_name":
            return Lost()
        target = part.child_by_field_name("value") or part
        variable, default = target.child_by_field_name("left") or target, target.child_by_field_name("right")
        readers = self._scopes.references(variable) if variable.named_child_count == 0 else []
        read = self._read(self._source.name(key), key.byte_range, Bound(target), readers)
        has_default = default is not None and default.type not in _EMPTY_VALUES
        return read._replace(others=[*read.others, self.span(default)]) if default and has_default else read

    def _read(self, name: str, place: tuple[int, int], to: Node | Bound, readers: list[Node]) -> Read:
        return Read(
            name,
            self._locator.span(place),
            to,
            is_called=any(map(call_of, readers)),
            is_tested=any(map(is_tested, readers)),
            others=[self.span(other) for reader in readers for other in other_choices(reader)],
            readers=list(map(self.span, readers)),
        )

    def _use(self, node: Node) -> Iterator[Step]:
        parent = node.parent
        kind = parent.type if parent is not None else ""
        if parent is None or kind == "expression_statement":
            return
        if kind in _TRANSPARENT:
            yield Same(parent, "awaited" if kind == "await_expression" else "plainly")
        elif kind in ACCESSES:
            yield self._access(parent) if is_field(parent, "object", node) else Operand()
        elif kind == "variable_declarator":
            yield from (Same(Bound(name)) for name in parts(parent)[:1])
        elif kind == "assignment_expression":
            yield from self._assignment(parent) if is_field(parent, "right", node) else ()
        elif kind == "binary_expression":
            yield from self._operation(parent, node)
        elif (copy := self._copy_of_list(parent)) is not None:
            yield Same(copy, "as a fallback")
        elif kind == "arguments" and (test := self._test_by_call(parent, node)):
            yield test
        elif kind == "arguments":
            before = parts(parent)[: parts(parent).index(node)]
            is_shifted = any(part.type == "spread_element" for part in before)
            yield Lost() if is_shifted else Passed(parent.parent, len(before))
        elif kind in ("object", "pair") or (
            kind == "spread_element" and parent.parent and parent.parent.type == "object"
        ):
            yield self._held(node, parent)
        elif kind == "return_statement" or (kind == "arrow_function" and is_field(parent, "body", node)):
            yield Returned(self._scopes.function_at(node.start_byte))
        elif kind == "template_substitution":
            is_tagged = (
                parent.parent
                and parent.parent.parent
                and is_field(parent.parent.parent, "arguments", parent.parent)
            )
            yield Lost() if is_tagged else Operand(parent.parent)
        elif kind == "for_in_statement" and is_field(parent, "right", node):
            yield Element(Bound(parts(parent)[0]) if operator(parent) == "of" else None)
        elif kind == "ternary_expression" and not is_field(parent, "condition", node):
            yield Same(parent, "as a fallback")
        elif kind == "unary_expression" and operator(parent) == "typeof":
            yield Tested(None)
        elif kind in (*_CONDITIONS, "unary_expression", "switch_statement"):
            # A variable that holds a promise may be tested, but the call itself always gives one.
            is_call = (unwrapped(node) or node).type == "call_expression"
            yield from [Operand()] if is_call and operator(parent) != "void" else ()
        else:
            yield Lost()

    def _test_by_call(self, given: Node, node: Node) -> Tested | None:
        call = given.parent
        if call is None or parts(given)[0] != node:
            return None
        name = self._source.text(parts(call)[0])
        if name in ("Object.hasOwn", "Object.prototype.hasOwnProperty.call") and len(parts(given)) > 1:
            return Tested(self._source.string(parts(given)[1]) or "", parts(given)[1])
        if name == "JSON.stringify" and self._is_only_shown(call):
            return Tested(None)
        is_counted = name == "Object.keys" and self._source.data.startswith(b".length", call.end_byte)
        return Tested(None) if is_counted or name == "Array.isArray" else None

    def _is_only_shown(self, node: Node) -> bool:
        """In an error's message, or in a log."""
        call = next((it for it in self._source.ancestors(node) if it.type in ("arguments", *FUNCTIONS)), None)
        callee = (
            self.callee(call.parent)
            if call is not None and call.type == "arguments" and call.parent
            else None
        )
        return callee is not None and callee.kind == "shows"

    def _copy_of_list(self, around: Node) -> Node | None:
        """`[...list]` or `Array.from(list)`, given what is around `list`."""
        whole = around.parent
        if whole is not None and around.type == "spread_element":
            return whole if whole.type == "array" and len(parts(whole)) == 1 else None
        if whole is not None and around.type == "arguments" and len(parts(around)) == 1:
            return whole if self._source.text(parts(whole)[0]) == "Array.from" else None
        return None

    def _access(self, access: Node) -> Step:
        found = self._source.member_name(access)
        if found is None:
            return Element(access, access.child_by_field_name("index"))
        holder, readers = access.parent, [access]
        variable = parts(holder)[0] if holder is not None and holder.type == "variable_declarator" else None
        if variable is not None and variable.type == "identifier":
            readers = self._scopes.references(variable)
        read = self._read(*found, access, readers)
        return read._replace(call=call_of(access), is_supplied=is_assigned(access))

    def _assignment(self, assignment: Node) -> Iterator[Step]:
        left = parts(assignment)[0]
        if assignment.parent is not None and assignment.parent.type != "expression_statement":
            yield Same(assignment, "as a fallback")
        owner = left.child_by_field_name("object")
        if left.type == "identifier" and (declaration := self._scopes.declaration_of(left)):
            holder = declaration.parent
            first = holder.child_by_field_name("value") if holder is not None else None
            starts_empty = (
                holder is not None
                and holder.type == "variable_declarator"
                and (first is None or first.type in ("null", "undefined"))
            )
            if any(it.type == "export_statement" for it in self._source.ancestors(declaration)[2:3]):
                yield Exposed()
            references = [node for node in self._scopes.references(declaration) if node != left]
            choices = {_choice_around(it) for it in (left, *filter(self._is_replaced, references))}
            if starts_empty and len(choices) == 1 and None not in choices:
                yield from (Same(it, "as a fallback") for it in references)
            elif starts_empty:
                yield from self._holders(references)
            else:
                yield from (Same(it, "reassigned") for it in references)
        elif owner is not None and owner.type == "this" and (around := self._callees.class_around(left)):
            yield Exposed()
            text = self._source.text(left)
            tokens = (token.parent for token in self._source.tokens("this", around))
            yield from self._holders([it for it in tokens if it and self._source.text(it) == text], left)
        else:
            yield Lost()

    def _operation(self, operation: Node, node: Node) -> Iterator[Step]:
        sign, is_left = operator(operation), is_field(operation, "left", node)
        other = parts(operation)[-1 if is_left else 0]
        if sign in ("||", "??"):
            yield Same(operation, "plainly" if is_left else "as a fallback")
        elif sign == "&&":
            yield from () if is_left else [Same(operation, "as a fallback")]
        elif sign == "in" and not is_left:
            yield Tested(self._source.string(other) or "", other)
        elif sign == "instanceof" or ("=" in sign and sign not in ("<=", ">=")):
            # A promise may be compared with another, but equals no literal.
            yield from [Operand()] if other.type in ("string", "number", "true", "false") else ()
        else:
            yield Operand(operation if sign == "+" else None)

    def _held(self, node: Node, parent: Node) -> Step:
        if parent.type == "object":
            return Held(parent, self._source.text(node))
        holder, key = parent.parent, parent.child_by_field_name("key")
        if parent.type == "pair":
            is_plain = key is not None and key != node and key.type != "computed_property_name"
            return Held(holder, self._source.name(key)) if key and is_plain else Lost()
        others = [part for part in parts(holder) if part != parent]
        if any(part.type == "spread_element" for part in others):
            return Same(holder, "reassigned")
        keys = (
            part.child_by_field_name("key") or part.child_by_field_name("name") or part for part in others
        )
        return Held(holder, None, tuple(map(self._source.name, keys)))


def _choice_around(target: Node) -> Node | None:
    """The `if` with an `else` of which one branch is this assignment, among other statements."""
    node = target.parent and target.parent.parent
    choice = None
    while node is not None and (node := node.parent) is not None:
        if node.type == "if_statement" and node.child_by_field_name("alternative") is not None:
            choice = node
        elif node.type != "else_clause" and (choice is not None or node.type != "statement_block"):
            break
    return choice


def other_choices(node: Node) -> Iterator[Node]:
    """The real alternatives to an expression, such as `c` in `a.b?.() ?? c`."""
    while (parent := node.parent) is not None:
        if parent.type == "binary_expression" and operator(parent) in ("||", "??"):
            other = unwrapped(
                parent.child_by_field_name("right" if is_field(parent, "left", node) else "left")
            )
            if other is not None and other.type not in (*_EMPTY_VALUES, "unary_expression"):
                yield other
        elif not (
            parent.type in _TRANSPARENT
            or is_field(parent, "function", node)
            or is_field(parent, "object", node)
        ):
            return
        node = parent


def is_tested(node: Node) -> bool:
    parent = node.parent
    while parent is not None and parent.type == "parenthesized_expression":
        node, parent = parent, parent.parent
    if parent is None:
        return False
    if parent.type in _CONDITIONS:
        return is_field(parent, "condition", node)
    return operator(parent) in ("typeof", "!", "&&", "instanceof")
