"""What a JavaScript call runs: a built-in, a function of this module, or an import."""

from typing import NamedTuple

from tree_sitter import Node

from cskill.languages.javascript.facts.summary import NAMESPACE
from cskill.languages.javascript.syntax.scopes import Scopes, import_bindings
from cskill.languages.javascript.syntax.source import ACCESSES, FUNCTIONS, arguments, parts, unwrapped
from cskill.languages.steps import Callee

_BUILT_IN = {
    "JSON.parse": Callee("parser"),
    **dict.fromkeys(("String", "Number", "parseInt", "parseFloat", "JSON.stringify"), Callee("converts")),
    **dict.fromkeys(("Object.keys", "Object.values", "Object.entries"), Callee("converts")),
    **dict.fromkeys(("Error", "TypeError", "Boolean", "encodeURIComponent"), Callee("shows")),
}


class ImportedName(NamedTuple):
    specifier: str
    name: str
    is_required: bool = False


class Callees:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._source = scopes.source

    def of(self, call: Node) -> Callee | None:
        callee = unwrapped(call.child_by_field_name("function") or call.child_by_field_name("constructor"))
        if callee is None:
            return None
        text = self._source.text(callee)
        if text in _BUILT_IN or text.startswith("console."):
            return _BUILT_IN.get(text, Callee("shows"))
        if function := self.function_of(callee):
            return Callee("local", function, self._is_called_with_others(callee, call))
        imported = self.imported_as(callee)
        return Callee("imported", imported) if imported else None

    def function_of(self, expression: Node | None) -> Node | None:
        """The function of this module that calling the expression runs."""
        node = self._scopes.follow(expression)
        if node is not None and node.type in ACCESSES and (member := self._source.member_name(node)):
            owner = node.child_by_field_name("object")
            holder = (
                self.class_around(owner) if owner and owner.type == "this" else self._scopes.follow(owner)
            )
            node = self._member_of(holder, member[0])
        elif node is not None and node.type in ("class", "class_declaration"):
            node = self._member_of(node, "constructor")
        return node if node is not None and node.type in FUNCTIONS else None

    def imported_as(self, expression: Node | None) -> ImportedName | None:
        node = self._scopes.follow(expression)
        member = self._source.member_name(node) if node is not None and node.type in ACCESSES else None
        if node is not None and member:
            whole = self.imported_as(node.child_by_field_name("object"))
            return whole._replace(name=member[0]) if whole and whole.name == NAMESPACE else None
        if node is None or node.type != "identifier":
            return self._loaded_by(node, NAMESPACE)
        declaration = self._scopes.declaration_of(node)
        around = self._source.ancestors(declaration) if declaration is not None else []
        if declaration is None or len(around) < 3:
            return None
        if around[-2].type == "import_statement":
            specifier = self._source.string(around[-2].child_by_field_name("source")) or ""
            name = next(name for name, local in import_bindings(around[-2]) if local == declaration)
            return ImportedName(specifier, name if isinstance(name, str) else self._source.name(name))
        if around[0].type == "object_pattern" and around[1].type == "variable_declarator":
            return self._loaded_by(around[1].child_by_field_name("value"), self._source.text(declaration))
        return None

    def _loaded_by(self, call: Node | None, name: str) -> ImportedName | None:
        is_awaited = call is not None and call.type == "await_expression"
        call = next(iter(parts(call)), None) if is_awaited else call
        callee = call.child_by_field_name("function") if call is not None else None
        if (
            call is None
            or callee is None
            or self._source.text(callee) != ("import" if is_awaited else "require")
        ):
            return None
        specifier = self._source.string(next(iter(arguments(call)), None))
        return ImportedName(specifier, name, not is_awaited) if specifier else None

    def _is_called_with_others(self, callee: Node, call: Node) -> bool:
        declaration = self._scopes.declaration_of(callee) if callee.type == "identifier" else None
        given = self._first_argument(call)
        others = (node.parent for node in self._scopes.references(declaration)) if declaration else ()
        return any(
            other is None or (other.type != "export_specifier" and self._first_argument(other) != given)
            for other in others
        )

    def _first_argument(self, call: Node) -> str | None:
        return next(map(self._source.text, arguments(call)), None)

    def class_around(self, node: Node) -> Node | None:
        around = (
            it for it in self._source.ancestors(node) if it.type in FUNCTIONS and it.type != "arrow_function"
        )
        body = method.parent if (method := next(around, None)) else None
        return body.parent if body is not None and body.type == "class_body" else None

    def _member_of(self, holder: Node | None, name: str) -> Node | None:
        if holder is not None and holder.type != "object":
            holder = holder.child_by_field_name("body") if holder.type.startswith("class") else None
        for part in parts(holder):
            key = part.child_by_field_name("name") or part.child_by_field_name("key") or part
            if self._source.name(key) == name:
                return self._scopes.follow(part.child_by_field_name("value") or part)
        return None
