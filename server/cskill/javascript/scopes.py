"""Which declaration a name refers to."""

from collections.abc import Iterator

from tree_sitter import Node

from cskill.javascript.source import (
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
_BLOCKS = ("program", "statement_block", "switch_body", "for_statement")
_SCOPES = FUNCTIONS | {*_BLOCKS, "for_in_statement", "catch_clause", "class"}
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


class Scopes:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._tables: dict[int, dict[str, list[Node]]] = {}
        self._references: dict[int, list[Node]] = {}
        self._hoisted: dict[int, list[Node]] | None = None

    @property
    def top_level(self) -> dict[str, list[Node]]:
        return self._table(self.source.root)

    def scope_of(self, identifier: Node) -> Node | None:
        """The scope that declares an identifier; None for a global."""
        name = self.source.text(identifier)
        around = self.source.ancestors(identifier)
        # A function's own name belongs outside it.
        outside = around[1:] if around and around[0].type in FUNCTION_DECLARATIONS else around
        return next(
            (scope for scope in outside if scope.type in _SCOPES and name in self._table(scope)), None
        )

    def declaration_of(self, identifier: Node) -> Node | None:
        """The one identifier that declares this name, if there is exactly one."""
        scope = self.scope_of(identifier)
        found = self._table(scope)[self.source.text(identifier)] if scope is not None else []
        return found[0] if len(found) == 1 else None

    def references(self, declaration: Node) -> list[Node]:
        if declaration.id not in self._references:
            scope = self.scope_of(declaration)
            named = self.identifiers(self.source.text(declaration), scope)
            found = [node for node in named if node != declaration and self.scope_of(node) == scope]
            self._references[declaration.id] = found
        return self._references[declaration.id]

    def identifiers(self, name: str, within: Node | None = None) -> list[Node]:
        """The places where a variable of this name is declared, read or written."""
        tokens = self.source.tokens(name, within)
        return [node for node in tokens if node.type in _NAME_NODES and not _names_an_export(node)]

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

    def _table(self, scope: Node) -> dict[str, list[Node]]:
        table = self._tables.get(scope.id)
        if table is None:
            table = self._tables[scope.id] = {}
            for identifier in (*self._declared_in(scope), *self._vars().get(scope.id, ())):
                same_name = table.setdefault(self.source.text(identifier), [])
                if identifier not in same_name:
                    same_name.append(identifier)
        return table

    def _declared_in(self, scope: Node) -> Iterator[Node]:
        kind = scope.type
        if kind in _BLOCKS:
            statements = scope.named_children
            if kind == "switch_body":
                statements = [statement for case in statements for statement in case.named_children]
            for statement in statements:
                if statement.type != "variable_declaration":
                    yield from declared_by(statement)
        elif kind == "for_in_statement":
            keyword = scope.child_by_field_name("kind")
            if keyword is not None and keyword.type != "var":
                yield from bound_names(scope.child_by_field_name("left"))
        else:
            for parameter in parameters(scope):
                yield from bound_names(parameter)
            if kind in FUNCTION_VALUES or kind == "class":
                yield from bound_names(scope.child_by_field_name("name"))

    def _vars(self) -> dict[int, list[Node]]:
        """The names that `var` lifts to each function, or to the program."""
        if self._hoisted is None:
            self._hoisted = {}
            for keyword in self.source.tokens("var"):
                scope = statement = keyword.parent
                if keyword.type != "var" or statement is None:
                    continue
                while scope is not None and scope.type not in FUNCTIONS:
                    scope = scope.parent
                names = declared_by(statement) or bound_names(statement.child_by_field_name("left"))
                self._hoisted.setdefault((scope or self.source.root).id, []).extend(names)
        return self._hoisted


def _names_an_export(node: Node) -> bool:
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
