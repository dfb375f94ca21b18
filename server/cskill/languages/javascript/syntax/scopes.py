"""Which declaration a name refers to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from tree_sitter import Node, Query, QueryCursor

from cskill.languages.javascript.syntax.grammar import LANGUAGE
from cskill.languages.javascript.syntax.source import (
    FUNCTION_DECLARATIONS,
    FUNCTION_VALUES,
    FUNCTIONS,
    Source,
    is_field,
    parameters,
    parts,
    unwrapped,
)

VARIABLES = ("lexical_declaration", "variable_declaration", "using_declaration")
_NAMED_DECLARATIONS = FUNCTION_DECLARATIONS | {"class_declaration"}
_RUN_LATER = FUNCTIONS | {"field_definition", "class_static_block"}
_SCOPES = _RUN_LATER | {
    "statement_block",
    "switch_body",
    "for_statement",
    "for_in_statement",
    "catch_clause",
    "class",
}
_NAME_NODES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_PATTERN_FIELDS = {"pair_pattern": "value", "assignment_pattern": "left", "object_assignment_pattern": "left"}
_PATTERN_LISTS = ("object_pattern", "array_pattern", "rest_pattern", "parenthesized_expression")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "for_in_statement")


def bound_names(pattern: Node | None) -> Iterator[Node]:
    """The identifiers that a pattern declares."""
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node is None:
            continue
        if node.type in _NAME_NODES:
            yield node
        elif node.type in _PATTERN_FIELDS:
            pending.append(node.child_by_field_name(_PATTERN_FIELDS[node.type]))
        elif node.type in _PATTERN_LISTS:
            pending.extend(reversed(node.named_children))


def declared_by(statement: Node) -> list[Node]:
    """The identifiers that one statement declares."""
    kind = statement.type
    if kind in _NAMED_DECLARATIONS:
        return list(bound_names(statement.child_by_field_name("name")))
    if kind in VARIABLES:
        declarators = statement.named_children
        return [name for part in declarators for name in bound_names(part.child_by_field_name("name"))]
    if kind == "export_statement" and (inner := statement.child_by_field_name("declaration")):
        return declared_by(inner)
    if kind == "import_statement":
        return [local for _, local in import_bindings(statement)]
    return []


def import_bindings(statement: Node) -> Iterator[tuple[Node | str, Node]]:
    """What an import takes (a name's node, `default` or `*`), with the local identifier."""
    for clause in statement.named_children:
        for part in clause.named_children if clause.type == "import_clause" else ():
            if part.type == "identifier":
                yield "default", part
            elif part.type == "namespace_import":
                yield from (("*", name) for name in parts(part))
            for specifier in part.named_children if part.type == "named_imports" else ():
                if name := specifier.child_by_field_name("name"):
                    yield name, specifier.child_by_field_name("alias") or name


def is_assigned(node: Node) -> bool:
    """Whether an identifier or a member is written to."""
    while (parent := node.parent) is not None:
        if parent.type in _ASSIGNMENTS:
            return is_field(parent, "left", node)
        field = _PATTERN_FIELDS.get(parent.type)
        if parent.type not in _PATTERN_LISTS and not (field and is_field(parent, field, node)):
            return parent.type == "update_expression"
        node = parent
    return False


class _Scope:
    __slots__ = ("_inside", "end", "names", "node", "parent")

    def __init__(self, node: Node, end: int, parent: "_Scope | None", is_function: bool) -> None:
        self.node = node
        self.end = end
        self.parent = parent
        self._inside = parent.function if parent and not is_function else None
        self.names: dict[str, list[Node]] = {}

    @property
    def function(self) -> "_Scope":
        # Storing `self` would make a cycle. The tree would then wait for the collector, which a check turns
        # off and which never sees what the server has frozen.
        return self._inside or self


class Scopes:
    """One query finds every name and scope of a file. That is done when a question first needs it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._references: dict[int, list[Node]] = {}
        self._uses: dict[str, dict[_Scope | None, list[Node]]] = {}
        """Each name's places, by the scope that declares it. Thousands of functions may share a name."""

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self.source)

    def index_names(self) -> None:
        """Before many questions: with the index, finding a name needs no search of the text."""
        _ = self._index

    @property
    def top_level(self) -> dict[str, list[Node]]:
        return self._index.root.names

    @property
    def assigned(self) -> list[Node]:
        """The identifiers that are assigned after their declaration."""
        return self._index.assigned

    @property
    def has_escaped_names(self) -> bool:
        """One variable may then have two spellings, which are taken for two variables."""
        return any(b"\\" in name for name in self._index.named)

    def scope_of(self, identifier: Node) -> Node | None:
        """The scope that declares an identifier; None for a global."""
        scope = self._index.resolve(self.source.text(identifier), identifier.start_byte)
        return scope.node if scope else None

    def declaration_of(self, identifier: Node) -> Node | None:
        """The one identifier that declares this name, if there is exactly one."""
        name = self.source.text(identifier)
        scope = self._index.resolve(name, identifier.start_byte)
        return scope.names[name][0] if scope and len(scope.names[name]) == 1 else None

    def references(self, declaration: Node) -> list[Node]:
        if declaration.id not in self._references:
            name, resolve = self.source.text(declaration), self._index.resolve
            if name not in self._uses:
                self._uses[name] = defaultdict(list)
                for node in self.identifiers(name):
                    self._uses[name][resolve(name, node.start_byte)].append(node)
            uses = self._uses[name][resolve(name, declaration.start_byte)]
            self._references[declaration.id] = [node for node in uses if node != declaration]
        return self._references[declaration.id]

    def identifiers(self, name: str) -> list[Node]:
        """The places where a variable of this name is declared, read or written."""
        if "_index" not in vars(self):
            named = [node for node in self.source.tokens(name) if node.type in _NAME_NODES]
        else:
            named = sorted(self._index.named.get(name.encode(), ()), key=lambda node: node.start_byte)
        return [node for node in named if node.start_byte > self._linking_end or not names_an_export(node)]

    @cached_property
    def _linking_end(self) -> int:
        """Past the last import or export clause, every identifier is a variable."""
        clauses = (
            statement
            for statement in reversed(self.source.root.named_children)
            if statement.type in ("import_statement", "export_statement", "ERROR")
            and statement.child_by_field_name("declaration") is None
        )
        return next((statement.end_byte for statement in clauses), -1)

    def visible_at(self, offset: int) -> set[str]:
        names: set[str] = set()
        scope: _Scope | None = self._index.scope_at(offset)
        while scope:
            names.update(scope.names)
            scope = scope.parent
        return names

    def function_at(self, offset: int) -> Node:
        """The innermost function, or else the program."""
        return self._index.scope_at(offset).function.node

    def ready_at(self, declaration: Node) -> int | None:
        """Where a `let`, `const` or class comes to exist. None for what exists from the start."""
        return self._index.ready.get(declaration.start_byte)

    def free_and_early(self) -> tuple[set[str], list[Node]]:
        """The names that nothing declares, and the identifiers that stand before their declaration."""
        index, free, early = self._index, set(), []
        bounds, scopes, ready = index.bounds, index.scopes, index.ready
        for spelled, nodes in index.named.items():
            name = spelled.decode("utf-8", "replace")
            if name not in index.declared:
                free.add(name)
                continue
            for node in nodes:
                start = node.start_byte
                if start in index.declaring:
                    continue
                inner: _Scope | None = scopes[bisect_right(bounds, start) - 1]
                scope = inner
                while scope and name not in scope.names:
                    scope = scope.parent
                if scope is None:
                    free.add(name)
                elif (
                    start < ready.get(scope.names[name][0].start_byte, 0)
                    and inner
                    and inner.function is scope.function
                ):
                    early.append(node)
        return free, early

    def constant_value(self, identifier: Node) -> Node | None:
        """What a variable that never changes holds: an expression, a declaration, or an empty declarator."""
        declaration = self.declaration_of(identifier)
        holder = declaration.parent if declaration is not None else None
        if declaration is None or holder is None or not is_field(holder, "name", declaration):
            return None
        if holder.type != "variable_declarator" and holder.type not in _NAMED_DECLARATIONS:
            return None
        keyword = holder.parent.child_by_field_name("kind") if holder.parent is not None else None
        is_const = holder.type == "variable_declarator" and keyword is not None and keyword.type == "const"
        if not is_const and any(map(is_assigned, self.references(declaration))):
            return None
        if holder.type == "variable_declarator":
            return unwrapped(holder.child_by_field_name("value")) or holder
        return holder

    def follow(self, node: Node | None) -> Node | None:
        """An expression with constant variables replaced by what they hold, as far as that goes."""
        node = unwrapped(node)
        for _ in range(20):
            if node is None or node.type not in _NAME_NODES or not (value := self.constant_value(node)):
                break
            node = value
        return node


class _Index:
    def __init__(self, source: Source) -> None:
        self._source = source
        captures = QueryCursor(_query()).captures(source.root)
        self.root = _Scope(source.root, len(source.data) + 1, None, True)
        self.bounds, self.scopes = [0], [self.root]
        """From each offset on, the innermost scope."""
        self.declared: set[str] = set()
        self.declaring: set[int] = set()
        self.ready: dict[int, int] = {}
        self.named: dict[bytes, list[Node]] = defaultdict(list)
        data = source.data
        for node in captures.get("name", ()):
            self.named[data[node.start_byte : node.end_byte]].append(node)
        self.assigned = [name for target in captures.get("target", ()) for name in bound_names(target)]
        self._read(sorted(captures.get("part", ()), key=lambda node: (node.start_byte, -node.end_byte)))

    def scope_at(self, offset: int) -> _Scope:
        return self.scopes[bisect_right(self.bounds, offset) - 1]

    def resolve(self, name: str, offset: int) -> _Scope | None:
        scope: _Scope | None = self.scope_at(offset)
        while scope and name not in scope.names:
            scope = scope.parent
        return scope

    def _read(self, nodes: list[Node]) -> None:
        scope = self.root
        for node in nodes:
            start, kind = node.start_byte, node.type
            scope = self._leave(scope, start)
            if kind in VARIABLES:
                self._declare_variables(node, scope)
            elif kind == "import_statement":
                self._declare(scope, declared_by(node))
            elif kind == "class_declaration":
                for name in self._declare(scope, declared_by(node)):
                    self.ready[name.start_byte] = start
            else:
                if kind in FUNCTION_DECLARATIONS:
                    # Its own name belongs outside it.
                    start = max(
                        (name.end_byte for name in self._declare(scope, declared_by(node))), default=start
                    )
                scope = _Scope(node, node.end_byte, scope, kind in _RUN_LATER)
                self.bounds.append(start)
                self.scopes.append(scope)
                if kind != "statement_block":
                    self._declare_own(node, kind, scope)
        self._leave(scope, self.root.end - 1)

    def _leave(self, scope: _Scope, offset: int) -> _Scope:
        while scope.end <= offset and scope.parent:
            self.bounds.append(scope.end)
            scope = scope.parent
            self.scopes.append(scope)
        return scope

    def _declare_variables(self, statement: Node, scope: _Scope) -> None:
        is_lifted = statement.type == "variable_declaration"
        for declarator in statement.named_children:
            target = declarator.child_by_field_name("name")
            is_plain = target is not None and target.type == "identifier"
            names = [target] if target is not None and is_plain else list(bound_names(target))
            for name in self._declare(scope.function if is_lifted else scope, names):
                if not is_lifted:
                    # A later default in the same pattern may use it.
                    self.ready[name.start_byte] = declarator.end_byte if is_plain else name.start_byte

    def _declare_own(self, node: Node, kind: str, scope: _Scope) -> None:
        if kind == "for_in_statement":
            keyword, names = (
                node.child_by_field_name("kind"),
                list(bound_names(node.child_by_field_name("left"))),
            )
            if keyword is None:
                self.assigned += names
            else:
                self._declare(scope.function if keyword.type == "var" else scope, names)
            return
        for parameter in parameters(node):
            self._declare(
                scope, [parameter] if parameter.type == "identifier" else list(bound_names(parameter))
            )
        if kind in FUNCTION_VALUES or kind == "class":
            own = bound_names(node.child_by_field_name("name"))
            self._declare(scope, [name for name in own if self._source.text(name) not in scope.names])

    def _declare(self, scope: _Scope, identifiers: list[Node]) -> list[Node]:
        for identifier in identifiers:
            name = self._source.text(identifier)
            scope.names.setdefault(name, []).append(identifier)
            self.declared.add(name)
            self.declaring.add(identifier.start_byte)
        return identifiers


@cache
def _query() -> Query:
    def any_of(kinds: Iterable[str]) -> str:
        return "[" + " ".join(f"({kind})" for kind in sorted(kinds)) + "]"

    return Query(
        LANGUAGE,
        f"""{any_of(_NAME_NODES)} @name
        {any_of({*_SCOPES, *VARIABLES, "import_statement", "class_declaration"})} @part
        (assignment_expression left: [(identifier) (object_pattern) (array_pattern)] @target)
        (augmented_assignment_expression left: (identifier) @target)
        (update_expression argument: (identifier) @target)""",
    )


def names_an_export(node: Node) -> bool:
    """In `import { a as b }`, `export { c as d }` and `export { e } from`, only b and c are variables."""
    parent = node.parent
    if parent is None or parent.type not in ("import_specifier", "export_specifier", "namespace_export"):
        return False
    alias = parent.child_by_field_name("alias")
    if parent.type == "import_specifier":
        return alias is not None and alias != node
    statement = parent.parent.parent if parent.parent is not None else None
    is_forwarded = statement is not None and statement.child_by_field_name("source") is not None
    return parent.type == "namespace_export" or alias == node or is_forwarded
