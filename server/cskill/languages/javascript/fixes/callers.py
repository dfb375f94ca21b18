"""Finds each use of a function in a project, through variables, imports and re-exports."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from cskill.languages.javascript.facts.constants import Bound
from cskill.languages.javascript.facts.effects import specifiers
from cskill.languages.javascript.facts.summary import NAMESPACE
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.fixes.names import node_at
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.imports.modules import Module
from cskill.languages.javascript.syntax.scopes import import_bindings
from cskill.languages.javascript.syntax.source import (
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    call_of,
    has_token,
    is_field,
    parts,
)
from cskill.languages.loading import ActionFacts
from cskill.languages.steps import Read, Same, Tested

Names = frozenset[str]
_FUNCTION: Names = frozenset()
_Holder = tuple[Node | Bound, Names]
"""What holds the function itself, or else a module's object that has it under these names."""


class FunctionUse(NamedTuple):
    module: Module
    node: Node
    is_call: bool
    """Otherwise the function is passed on, to where its calls cannot be seen."""


def action_function(module: Module, facts: ActionFacts) -> Node | None:
    node = node_at(module, facts.span)
    around = module.scopes().source.ancestors(node) if node else []
    return next((it for it in around if it.type in FUNCTIONS), None)


def action_uses(project: Project, facts: ActionFacts) -> Iterator[FunctionUse]:
    module = project.modules.get(facts.path)
    function = action_function(module, facts)
    return uses_of(project, module, function) if function else iter(())


def uses_of(project: Project, home: Module, function: Node) -> Iterator[FunctionUse]:
    name = function.child_by_field_name("name") if function.type in FUNCTION_DECLARATIONS else None
    pending = [(home, [(Bound(name) if name else function, _FUNCTION)])]
    followed: set[tuple[str, Names]] = set()
    for module, holders in pending:
        walk = _Walk(module, holders)
        yield from walk.uses
        if walk.exports and (module.path, names := frozenset(walk.exports)) not in followed:
            followed.add((module.path, names))
            pending += (
                (importer, list(_imported(project, importer, module.path, names)))
                for importer in project.importers(module.path)
            )


def calls_through_computed_imports(module: Module, name: str) -> Iterator[FunctionUse]:
    """Of the export of this name, whichever module that turns out to be."""
    scopes = module.scopes()
    computed = (
        it.node for it in specifiers(scopes.source) if not scopes.source.string(scopes.follow(it.node))
    )
    holders: list[_Holder] = [(scopes.source.ancestors(it)[1], frozenset([name])) for it in computed]
    return (use for use in _Walk(module, holders).uses if use.is_call)


def _imported(project: Project, importer: Module, target: str, names: Names) -> Iterator[_Holder]:
    scopes = importer.scopes()
    source = scopes.source
    for specifier in specifiers(source):
        text = source.string(scopes.follow(specifier.node))
        if text is None or project.target_of(importer.path, text) != target:
            continue
        statement, *around = source.ancestors(specifier.node)
        if statement.type == "arguments":
            yield around[0], names
        elif statement.type == "export_statement":
            yield statement, names
        for taken, local in import_bindings(statement):
            name = taken if isinstance(taken, str) else source.name(taken)
            if name in (*names, NAMESPACE, "default"):
                yield Bound(local), _FUNCTION if name in names else names


class _Walk:
    """Within one module."""

    def __init__(self, module: Module, holders: Iterable[_Holder]) -> None:
        self._module, self._source = module, module.scopes().source
        self._reader = JavaScriptReader(module.scopes(), module.path, module.locator)
        self._holders = list(holders)
        self._choices: list[tuple[Node, Node]] = []
        self.uses: list[FunctionUse] = []
        self.exports: set[str] = set()
        for holder, names in self._holders:
            self._visit(holder, names)
        # In `loaded.action || loaded.default`, both may be the function.
        reached = {holder for holder, _ in self._holders}
        self.uses += (
            FunctionUse(module, node, False) for node, choice in self._choices if choice not in reached
        )

    def _hold(self, holder: Node | Bound | None, names: Names) -> None:
        if holder is not None and (holder, names) not in self._holders:
            self._holders.append((holder, names))

    def _visit(self, holder: Node | Bound, names: Names) -> None:
        node = holder.pattern if isinstance(holder, Bound) else holder
        if node.type == "export_statement":
            self.exports.update(self._passed_through(node, names))
            return
        if not names and (call := call_of(node)):
            self.uses.append(FunctionUse(self._module, call, True))
            return
        if not names and (exported := self._exported_as(node)):
            self.exports.add(exported)
            if node is holder:
                return
        for step in self._reader.steps(holder):
            match step:
                case Same(to, "plainly" | "awaited"):
                    self._hold(to, names)
                case Same(to, "as a fallback"):
                    self._choices.append((node, to))
                case Read("then", call=call) if names and call and (callback := self._reader.callback(call)):
                    self._hold(self._reader.parameter(callback, 0), names)
                case Read(name, to=to) if name in names or (names and name == "default"):
                    self._hold(to, _FUNCTION if name in names else names)
                case Read(name) if names or name not in ("call", "apply", "bind"):
                    pass
                case Tested():
                    pass
                case _:
                    self.uses.append(FunctionUse(self._module, node, False))

    def _passed_through(self, statement: Node, names: Names) -> Iterator[str]:
        if has_token(statement, "*"):
            yield from names - {"default"}
        for specifier in parts(parts(statement)[0]):
            spelled = [self._source.name(it) for it in parts(specifier)]
            yield from spelled[-1:] if names.intersection(spelled[:1]) else ()

    def _exported_as(self, node: Node) -> str | None:
        parent, *around = self._source.ancestors(node)
        if parent.type == "export_specifier":
            return self._source.name(parts(parent)[-1])
        if parent.type in ("object", "pair"):  # An object that stands for the whole module.
            whole = parent if parent.type == "object" else around[0]
            key = parent.child_by_field_name("key") or node
            return self._source.name(key) if self._exported_as(whole) == "default" else None
        if parent.type == "assignment_expression" and is_field(parent, "right", node):
            owner, _, name = self._source.text(parts(parent)[0]).rpartition(".")
            return (
                name if owner in ("exports", "module.exports") else "default" if owner == "module" else None
            )
        is_declared = is_field(parent, "name", node) and parent.type != "export_statement"
        statement = around[parent.type == "variable_declarator"] if is_declared else parent
        if statement.type != "export_statement":
            return None
        return "default" if has_token(statement, "default") else self._source.text(node)
