"""Takes the flow of values from one Python module into the next."""

import ast
from collections.abc import Iterator
from functools import partial

from cskill.languages.flow import MAX_IMPORTS_FOLLOWED, Flow, solve, unfollowed
from cskill.languages.loading import ActionFacts, Entered, Fault, Position, Value, unawaited
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import PythonModule
from cskill.languages.python.value_uses import PythonReader, RelativeName

_ARGS = Value("args")


def action_facts(
    graph: PythonGraph, module: PythonModule, function: ast.FunctionDef | ast.AsyncFunctionDef
) -> ActionFacts:
    declared = [*function.args.posonlyargs, *function.args.args]
    required = declared[: len(declared) - len(function.args.defaults)]
    follow = partial(follow_import, graph, module, MAX_IMPORTS_FOLLOWED)
    flow = solve(PythonReader(module), [(function, 0, _ARGS)], follow)
    return ActionFacts(
        module.path,
        module.name_span(function, function.name),
        flow.judged_uses,
        flow.loses_args,
        module.span(required[1]) if len(required) > 1 else None,
        prompt=flow.judged_prompt,
        entered=flow.entered,
    )


def unawaited_calls(graph: PythonGraph, module: PythonModule) -> Iterator[Fault]:
    reader, calls = PythonReader(module), []
    for call in module.parents:
        if not isinstance(call, ast.Call) or isinstance(module.parents[call], ast.Await):
            continue
        callee = reader.callee(call) if isinstance(call.func, ast.Name | ast.Attribute) else None
        function = callee.target if callee and callee.kind == "local" else None
        if callee and callee.kind == "imported" and (home := _home_of(graph, module, callee.target)):
            function = PythonReader(home[0]).function_called(home[1])
        is_generator = function and any(isinstance(it, ast.Yield) for it in ast.walk(function))
        if isinstance(function, ast.AsyncFunctionDef) and not is_generator:
            calls.append((call, ast.unparse(call.func)))
    return map(unawaited, solve(reader, (), promises=calls).uses)


def _home_of(
    graph: PythonGraph, importer: PythonModule, imported: RelativeName
) -> tuple[PythonModule, str] | None:
    statement, name, member = imported
    path = graph.submodule(importer, statement, name) if member else graph.source_of(importer, statement)
    return (graph.module(path), member or name) if path and path.endswith(".py") else None


def follow_import(
    graph: PythonGraph,
    importer: PythonModule,
    hops_left: int,
    imported: RelativeName,
    position: Position,
    value: Value,
) -> Flow | None:
    home = _home_of(graph, importer, imported) if hops_left else None
    if home is None:
        return None
    module, name = home
    reader, entered = PythonReader(module), Entered(module.path, name, position, value)
    function = reader.function_called(name)
    if function is None:
        return unfollowed(entered)
    flow = solve(reader, [(function, position, value)], partial(follow_import, graph, module, hops_left - 1))
    return flow._replace(entered=flow.entered | {entered})
