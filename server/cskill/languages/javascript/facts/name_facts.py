"""Reads from one module's tree what the rules on names need."""

from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Locator
from cskill.languages.javascript.facts.effects import seems_to_write_files, specifiers
from cskill.languages.javascript.facts.evaluation import NAMES, AtLoad
from cskill.languages.javascript.facts.promises import async_functions, bare_calls, misused_promises
from cskill.languages.javascript.facts.summary import NAMESPACE, Export, ImportUse, Misuse, NameFacts, Request
from cskill.languages.javascript.facts.value_uses import is_tested
from cskill.languages.javascript.syntax.control import is_awaited
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import has_token, is_field, operator, parts

_EVERYWHERE = frozenset(
    [
        "Array",
        "Boolean",
        "Date",
        "Error",
        "Infinity",
        "JSON",
        "Map",
        "Math",
        "NaN",
        "Number",
        "Object",
        "Promise",
        "RangeError",
        "Reflect",
        "RegExp",
        "Set",
        "String",
        "Symbol",
        "TypeError",
        "URL",
        "arguments",
        "console",
        "globalThis",
        "parseFloat",
        "parseInt",
        "process",
        "undefined",
    ]
)
"""So common that Node need not be asked."""
_KEYWORDS = frozenset(("await", "yield", "async", "let", "of", "static", "using"))
"""The grammar can take one of these for a variable."""
_LATER_IMPORT = lazy_pattern(rb"import\s*\(")


def name_facts(
    scopes: Scopes,
    at_load: AtLoad,
    requests: Sequence[Request],
    imports: Mapping[str, Export],
    exports: Mapping[str, Export],
    path: str,
) -> NameFacts:
    source = scopes.source
    free, early = scopes.free_and_early()
    own_async = list(async_functions(scopes))
    exported = [export.name for export in exports.values() if export.request is None]
    return NameFacts(
        tuple(
            sorted(
                name for name in free - _EVERYWHERE - _KEYWORDS if "\\" not in name and _is_used(scopes, name)
            )
        ),
        tuple(dict.fromkeys(_misuses(scopes, early, at_load, imports))),
        frozenset(name for name in exported if any(map(scopes.ready_at, scopes.top_level.get(name, ())))),
        tuple(_imports_read(scopes, at_load, imports)),
        tuple(_members(scopes, imports, at_load)),
        frozenset(source.text(name) for name in own_async if scopes.scope_of(name) == source.root),
        tuple(dict.fromkeys(_bare_calls(scopes, requests, imports))),
        misused_promises(scopes, path, Locator(source.data), [(name, None) for name in own_async]),
        tuple(_later_imports(scopes, {request.place for request in requests})),
    )


def _is_used(scopes: Scopes, name: str) -> bool:
    return any(scopes.scope_of(node) is None for node in scopes.identifiers(name))


def _misuses(
    scopes: Scopes, early: list[Node], at_load: AtLoad, imports: Mapping[str, Export]
) -> Iterator[Misuse]:
    source = scopes.source
    for node in early:
        if node.parent is not None and node.parent.type not in (
            "export_specifier",
            "import_specifier",
            "namespace_export",
        ):
            yield Misuse("early", source.text(node), node.byte_range, node in at_load)
    for node, moment, _, _ in at_load.steps:
        if node.type == "throw_statement":
            yield Misuse("throw", "", node.children[0].byte_range, True)
        elif node.type in NAMES and scopes.scope_of(node) == source.root:
            declaration = scopes.declaration_of(node)
            if declaration is not None and moment < (scopes.ready_at(declaration) or 0):
                yield Misuse("early", source.text(node), node.byte_range, True)
    for node in scopes.assigned:
        name, declaration = source.text(node), scopes.declaration_of(node)
        if declaration is not None and name in imports and scopes.scope_of(node) == source.root:
            yield Misuse("import", name, node.byte_range, node in at_load)
        elif declaration is not None and _is_constant(declaration):
            yield Misuse("constant", name, node.byte_range, node in at_load)


def _is_constant(declaration: Node) -> bool:
    holder = declaration.parent
    while holder is not None and ("pattern" in holder.type or holder.type == "variable_declarator"):
        holder = holder.parent
    keyword = holder.child_by_field_name("kind") if holder is not None else None
    return keyword is not None and keyword.type == "const"


def _imports_read(scopes: Scopes, at_load: AtLoad, imports: Mapping[str, Export]) -> Iterator[ImportUse]:
    source, seen = scopes.source, set()
    for node, _, _, _ in at_load.steps if imports else ():
        imported = imports.get(source.text(node)) if node.type in NAMES else None
        if imported is None or imported.request is None or scopes.scope_of(node) != source.root:
            continue
        name, place = imported.name, node.byte_range
        if name == NAMESPACE and node.parent is not None and is_field(node.parent, "object", node):
            name, place = source.member_name(node.parent) or (name, place)
        if name != NAMESPACE and (imported.request, name) not in seen:
            seen.add((imported.request, name))
            yield ImportUse(imported.request, name, place)


def _members(scopes: Scopes, imports: Mapping[str, Export], at_load: AtLoad) -> Iterator[ImportUse]:
    source = scopes.source
    for local, (_, imported, request) in imports.items():
        if imported != NAMESPACE or request is None:
            continue
        uses, tested = [], set()
        for node in scopes.references(scopes.top_level[local][0]):
            holder = node.parent
            if holder is None:
                continue
            if is_field(holder, "object", node) and (member := source.member_name(holder)):
                outer = holder.parent
                is_optional = outer is not None and any(
                    has_token(outer, it) for it in ("optional_chain", "?.")
                )
                is_compared = outer is not None and operator(outer) in ("||", "??", "==", "===", "!=", "!==")
                if is_tested(holder) or is_optional or is_compared:
                    tested.add(member[0])
                throws = outer is not None and any(
                    is_field(outer, it, holder) for it in ("function", "object")
                )
                uses.append(ImportUse(request, *member, throws and node in at_load))
            elif operator(holder) == "in":
                tested.add(source.name(parts(holder)[0]))
            elif holder.type == "variable_declarator" and parts(holder)[0].type == "object_pattern":
                keys = (part.child_by_field_name("key") or part for part in parts(parts(holder)[0]))
                uses += [
                    ImportUse(request, source.text(key), key.byte_range, False)
                    for key in keys
                    if "identifier" in key.type
                ]
        yield from (use for use in uses if use.name not in tested)


def _bare_calls(
    scopes: Scopes, requests: Sequence[Request], imports: Mapping[str, Export]
) -> Iterator[tuple[str, str, str, bool]]:
    for local, (_, name, request) in imports.items():
        specifier = requests[request or 0].specifier
        for node in (
            bare_calls(scopes, scopes.top_level[local][0]) if not specifier.startswith("node:") else ()
        ):
            if name != NAMESPACE:
                yield local, specifier, name, False
                break
            if node.parent is not None and (member := scopes.source.member_name(node.parent)):
                yield local, specifier, member[0], True


def _later_imports(scopes: Scopes, known: set[tuple[int, int]]) -> Iterator[Request]:
    source = scopes.source
    if not _LATER_IMPORT.search(source.data) or seems_to_write_files(source):
        return
    for node, text, is_require in specifiers(source):
        around = source.ancestors(node)
        if text is None or is_require or node.byte_range in known or around[0].type != "arguments":
            continue
        if is_awaited(scopes, around[1]) and not any(outer.type == "try_statement" for outer in around):
            yield Request(text, node.byte_range, "dynamic", None)
