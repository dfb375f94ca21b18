"""Takes the flow of values from one JavaScript module into the next."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from cskill.contract import ACTION
from cskill.languages.flow import MAX_IMPORTS_FOLLOWED, Flow, solve, unfollowed
from cskill.languages.javascript.facts.callees import Callees, ImportedName
from cskill.languages.javascript.facts.commonjs import commonjs_action
from cskill.languages.javascript.facts.definitions import COMMONJS_ACTION, starting_point
from cskill.languages.javascript.facts.promises import misused_promises
from cskill.languages.javascript.facts.value_uses import JavaScriptReader
from cskill.languages.javascript.imports.linking import Linker
from cskill.languages.javascript.imports.modules import Module, Modules
from cskill.languages.javascript.syntax.scopes import Scopes
from cskill.languages.javascript.syntax.source import parameters
from cskill.languages.loading import ActionFacts, Entered, Fault, Position, Value, unawaited

_ARGS = Value("args")


def with_flow(modules: Modules, module: Module, name: str, facts: ActionFacts) -> ActionFacts:
    """`name` is the action's in its module."""
    scopes = module.scopes()
    reader = JavaScriptReader(scopes, module.path, module.locator)
    function = function_called(scopes, name)
    if function is None:
        return facts._replace(passes_args_on=True)
    entries = [(function, 0, _ARGS), *_called_from_outside(module, scopes)]
    flow = solve(reader, entries, partial(follow_import, modules, module, MAX_IMPORTS_FOLLOWED))
    return facts._replace(
        uses=flow.judged_uses,
        passes_args_on=flow.loses_args,
        prompt=flow.judged_prompt,
        entered=flow.entered,
    )


def _called_from_outside(module: Module, scopes: Scopes) -> Iterator[tuple[Node, Position, Value]]:
    """Another export of the action's module, which calls a parameter `llmAgent`, is taken at its word."""
    for name, export in module.summary.exports.items() if b"llmAgent" in module.data else ():
        function = function_called(scopes, export.name) if export.request is None and name != ACTION else None
        for position, parameter in enumerate(parameters(function) if function is not None else ()):
            if function is not None and scopes.source.text(parameter) == "llmAgent":
                yield function, position, Value("llm")


def function_called(scopes: Scopes, name: str) -> Node | None:
    function_of = Callees(scopes).function_of
    if name == COMMONJS_ACTION:
        return function_of(commonjs_action(scopes.source)[0])
    if start := starting_point(scopes, name):
        return function_of(start)
    for token in scopes.source.tokens(name):
        access = token.parent
        if access and access.parent and scopes.source.text(access).endswith(f"exports.{name}"):
            return function_of(access.parent.child_by_field_name("right"))
    return None


def home_of(modules: Modules, importer: Module, imported: ImportedName) -> tuple[Module, str] | None:
    """The authors' module that defines an import, and its name there."""
    target = modules.resolve(importer.path, imported.specifier, require=imported.is_required)
    module = modules.get(target.target) if target.kind == "file" else None
    if module is None or module.in_package:
        return None
    link = Linker(modules).link(target, imported.name) if module.verdict.format == "module" else None
    if link is None or module.verdict.fault:
        return module, imported.name
    if link.state != "found" or link.bindings[0].module.startswith("node:"):
        return None
    module = modules.get(link.bindings[0].module)
    return None if module.in_package else (module, link.bindings[0].name)


def follow_import(
    modules: Modules,
    importer: Module,
    hops_left: int,
    imported: ImportedName,
    position: Position,
    value: Value,
) -> Flow | None:
    home = home_of(modules, importer, imported) if hops_left else None
    if home is None:
        return None
    path, name = home[0].path, home[1]

    def summarise() -> Flow:
        module = modules.get(path)
        entered = Entered(path, name, position, value)
        reader = JavaScriptReader(scopes := module.scopes(), path, module.locator)
        function = function_called(scopes, name) if module.summary.is_exact else None
        if function is None:
            return unfollowed(entered)
        flow = solve(
            reader, [(function, position, value)], partial(follow_import, modules, module, hops_left - 1)
        )
        return flow._replace(entered=flow.entered | {entered})

    return modules.snapshot.memo(("flow", path, name, position, value, hops_left, modules.key), summarise)


def unawaited_calls(modules: Modules, module: Module) -> Iterator[Fault]:
    """Of the async functions that the module imports. Its own are in its summary."""
    for local, specifier, name, is_member in module.summary.names.bare_calls:
        home = home_of(modules, module, ImportedName(specifier, name))
        if home and home[1] in home[0].summary.names.async_functions:
            scopes = module.scopes()
            called = [(scopes.top_level[local][0], name if is_member else None)]
            yield from map(unawaited, misused_promises(scopes, module.path, module.locator, called))
