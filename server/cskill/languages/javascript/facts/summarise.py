"""Reads a module's imports and exports from its tree."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Locator
from cskill.contract import ACTION
from cskill.languages.javascript.facts import load_time
from cskill.languages.javascript.facts.definitions import define
from cskill.languages.javascript.facts.evaluation import AtLoad
from cskill.languages.javascript.facts.name_facts import name_facts
from cskill.languages.javascript.facts.summary import (
    DEFAULT_BINDING,
    NAMESPACE,
    Export,
    NameFacts,
    Request,
    Summary,
)
from cskill.languages.javascript.syntax.places import Place
from cskill.languages.javascript.syntax.scopes import Scopes, declared_by, import_bindings
from cskill.languages.javascript.syntax.source import (
    Source,
    arguments,
    call_of,
    has_token,
    inside_quotes,
    is_field,
    parts,
)

_GAP = rb"(?:\s|/\*.*?\*/|//[^\r\n]*)*+"
_ATTRIBUTES = lazy_pattern(rb"%s(?:(?:with|assert)\s*\{([^{}]*)\}|(?!with\b|assert\s*/))" % _GAP, re.DOTALL)
_ATTRIBUTE = lazy_pattern(r"""\s*['"]?([\w-]+)['"]?\s*:\s*['"]([^'"\\]*)['"]\s*""")


def summarise(scopes: Scopes, path: str, max_depth: int, *, is_authored: bool) -> Summary | None:
    """None if the module is nested too deeply. Its constant paths start from `path`."""
    source = scopes.source
    if source.is_deeper_than(max_depth):
        return None
    reader = ModuleSyntax(source)
    is_exact = not source.root.has_error and not any("\\" in name for name in reader.exports)
    action = reader.exports.get(ACTION)
    definitions = {}
    if action is not None and action.request is None:
        definitions[action.name] = define(scopes, action.name, reader.imports, path, Locator(source.data))
    has_names = is_exact and is_authored
    if has_names:
        scopes.index_names()
    at_load = AtLoad(scopes)
    requests = (*reader.requests, *(load_time.requests(scopes, at_load) if is_exact else ()))
    return Summary(
        requests=requests,
        names=name_facts(scopes, at_load, requests, reader.imports, reader.exports, path)
        if has_names
        else NameFacts(),
        exports=reader.exports,
        stars=tuple(reader.stars),
        is_exact=is_exact,
        has_module_syntax=reader.found_any,
        globals=tuple(load_time.commonjs_globals(scopes, at_load)) if is_exact else (),
        load_reads=tuple(load_time.reads(scopes, at_load, path)) if has_names else (),
        skill_names=tuple(_skill_names(scopes)),
        definitions=definitions,
    )


class ModuleSyntax:
    """The `import` and `export` statements of a file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.requests: list[Request] = []
        self.imports: dict[str, Export] = {}
        self.exports: dict[str, Export] = {}
        self.stars: list[int] = []
        self.found_any = False
        for statement in source.root.named_children:
            kind = statement.type
            if kind == "import_statement":
                self._read_import(statement)
            elif kind == "export_statement":
                self._read_export(statement)
            else:
                continue
            self.found_any = True
        # `import { a } from 'm'; export { a }` is the same as `export { a } from 'm'`.
        for name, export in self.exports.items():
            imported = self.imports.get(export.name) if export.request is None else None
            if imported is not None:
                self.exports[name] = imported._replace(place=export.place)

    def _read_import(self, statement: Node) -> None:
        specifier = statement.child_by_field_name("source")
        if specifier is None:
            return
        names = []
        for imported, local in import_bindings(statement):
            name = imported if isinstance(imported, str) else self._source.name(imported)
            place = local.byte_range if isinstance(imported, str) else imported.byte_range
            self.imports[self._source.text(local)] = Export(place, name, len(self.requests))
            if name != NAMESPACE:
                names.append((name, place))
        self._request(statement, specifier, names)

    def _read_export(self, statement: Node) -> None:
        specifier = statement.child_by_field_name("source")
        request = len(self.requests) if specifier is not None else None
        declared = declared_by(statement)
        keyword = next((child for child in statement.children if child.type == "default"), None)
        if keyword is not None:
            local = self._source.text(declared[0]) if declared else DEFAULT_BINDING
            self.exports["default"] = Export(keyword.byte_range, local)
            return
        for identifier in declared:
            name = self._source.text(identifier)
            self.exports[name] = Export(identifier.byte_range, name)
        names = []
        for part in statement.named_children:
            if part.type == "namespace_export":
                alias = part.children[-1]
                self.exports[self._source.name(alias)] = Export(alias.byte_range, NAMESPACE, request)
            for item in part.named_children if part.type == "export_clause" else ():
                if original := item.child_by_field_name("name"):
                    alias = item.child_by_field_name("alias") or original
                    name = self._source.name(original)
                    self.exports[self._source.name(alias)] = Export(alias.byte_range, name, request)
                    names.append((name, original.byte_range))
        if specifier is not None:
            if has_token(statement, "*"):
                self.stars.append(len(self.requests))
            self._request(statement, specifier, names)

    def _request(self, statement: Node, specifier: Node, names: list[tuple[str, Place]]) -> None:
        # A misparsed clause may list names that are not really imported.
        is_sound = not any(
            part.has_error for part in statement.children if part.end_byte < specifier.end_byte
        )
        if not is_sound or any("\\" in name for name, _ in names):
            names = []
        text = self._source.string(specifier) or ""
        self.requests.append(
            Request(text, specifier.byte_range, "import", self._attributes(specifier), tuple(names))
        )

    def _attributes(self, specifier: Node) -> dict[str, str] | None:
        """Read from the text, as the tree does not have them."""
        match = _ATTRIBUTES.match(self._source.data, specifier.end_byte)
        if match is None:
            return None
        entries = [entry for entry in (match[1] or b"").decode().split(",") if entry.strip()]
        found = [_ATTRIBUTE.fullmatch(entry) for entry in entries]
        return {pair[1]: pair[2] for pair in found if pair} if all(found) else None


def _skill_names(scopes: Scopes) -> Iterator[tuple[str, Place]]:
    """The constant names in `executeSkill('name', …)` and `executePrompt(…, { skillName: 'name' })`."""
    source, literals = scopes.source, []
    for token in source.tokens("executeSkill"):
        if call := call_of(token.parent):
            literals += arguments(call)[:1]
    for token in source.tokens("skillName"):
        key = token.parent if token.type == "string_fragment" else token
        pair = key.parent if key is not None else None
        if key is not None and pair is not None and is_field(pair, "key", key) and _is_option(source, pair):
            literals += parts(pair)[1:]
    for literal in dict.fromkeys(map(scopes.follow, literals)):
        if literal is not None and (name := source.string(literal)) is not None:
            yield name, inside_quotes(literal)


def _is_option(source: Source, pair: Node) -> bool:
    node: Node | None = pair
    for expected in ("object", "arguments", "call_expression"):
        node = node.parent if node is not None else None
        if node is None or node.type != expected:
            return False
    callee = node.child_by_field_name("function") if node is not None else None
    method = source.member_name(callee) if callee is not None else None
    return method is not None and method[0].startswith(("executePrompt", "executeWithReviewMode"))
