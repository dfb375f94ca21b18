"""What loading a Python entry would do."""

import ast
import sys

from cskill.base.text import FILE_START
from cskill.contract import ACTION
from cskill.languages.loading import Declaration, Fault, Loading
from cskill.languages.python import inference
from cskill.languages.python.following import action_facts, unawaited_calls
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import FUNCTIONS, PythonModule, line_of
from cskill.languages.python.proof import Proof
from cskill.languages.python.value_uses import skill_mentions

_LITERALS: dict[type, str] = {
    **dict.fromkeys((str, ast.JoinedStr), "a string"),
    **dict.fromkeys((int, float), "a number"),
    **{kind: f"a {kind.__name__.lower()}" for kind in (ast.Dict, ast.List, ast.Tuple, ast.Set)},
    bytes: "bytes",
    bool: "a boolean",
    type(None): "None",
    ast.Import: "a module",
}
_MAX_ALIASES = 20


def load_entry(graph: PythonGraph, path: str) -> Loading:
    entry, proof = graph.modules[path], Proof(graph)
    mentions = tuple(mention for module in graph.modules.values() for mention in skill_mentions(module))
    promises = (fault for module in graph.modules.values() for fault in unawaited_calls(graph, module))
    problem = graph.environment.problem
    unusable = [Fault("uninstalled-dependency", problem, path, FILE_START)] if problem else []
    risks = (*proof.risks, *promises, *unusable)
    loading = Loading(tuple(proof.faults), tuple(graph.modules), mentions=mentions, risks=risks)
    provided = graph.provides(path, ACTION)
    if provided is None:
        return loading
    if provided:
        found = _with_action(loading._replace(action="found"), graph, entry)
    else:
        declarations = {
            name: Declaration(entry.name_span(node, name), True, () if name.startswith("_") else (name,))
            for name, (node, *_) in entry.bindings.items()
            if isinstance(node, FUNCTIONS)
        }
        found = loading._replace(action="missing", declarations=declarations)
    if found.action == "found":
        return found
    fault = Fault("missing-action", "", path, FILE_START, subject=ACTION)
    if graph.seems_supplied(fault):
        return loading
    return found._replace(is_action_unproved=proof.judged(fault, len(graph.steps)).is_unproved)


def _with_action(loading: Loading, graph: PythonGraph, module: PythonModule) -> Loading:
    """Imports are followed here, since jedi would read the disk rather than unsaved text."""
    name, before, place = ACTION, sys.maxsize, None
    for _ in range(_MAX_ALIASES):
        bound = module.bindings.get(name, [])
        stars = module.bindings.get("*", ())
        if len(bound) != 1 or any(line_of(star) >= line_of(bound[0]) for star in stars):
            break
        [node] = bound
        statement = module.parents[node] if isinstance(node, ast.Name) else node
        is_certain = statement in graph.steps and line_of(node) < before
        if isinstance(node, FUNCTIONS):
            if is_certain and not node.decorator_list and (misfit := _misfit(node.args)):
                loading = loading._replace(action="not-function", action_value=misfit)
            return _with_function(loading, graph, module, node)
        source = graph.source_of(module, node) if is_certain and isinstance(node, ast.ImportFrom) else None
        if isinstance(node, ast.ImportFrom) and source in graph.modules:
            name = next(alias.name for alias in node.names if (alias.asname or alias.name) == name)
            module, before = graph.modules[source], sys.maxsize
            continue
        if isinstance(node, ast.Name):
            place = place or (module.path, module.span(node))
        value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else statement
        kind = _LITERALS.get(type(value.value if isinstance(value, ast.Constant) else value))
        if is_certain and kind and place:
            return loading._replace(action="not-function", action_value=kind, action_place=place)
        if is_certain and isinstance(value, ast.Name):
            name, before = value.id, line_of(node)
        elif isinstance(node, ast.Name):
            return _with_variable(loading._replace(action_place=place), graph, module, node)
        else:
            break
    return loading._replace(action_place=place)


def _with_variable(loading: Loading, graph: PythonGraph, module: PythonModule, variable: ast.Name) -> Loading:
    """jedi only guesses at what calls return and attributes hold, so no error comes of it."""
    line, column, *_ = module.span(variable)
    path, line = inference.function_at(module.lines.text, module.path, line, column) or ("", 0)
    for node, home in graph.steps.items():
        if isinstance(node, FUNCTIONS) and (home.path, node.lineno) == (path, line):
            return _with_function(loading, graph, home, node)
    return loading


def _with_function(
    loading: Loading, graph: PythonGraph, module: PythonModule, node: ast.FunctionDef | ast.AsyncFunctionDef
) -> Loading:
    facts = None if node.decorator_list else action_facts(graph, module, node)
    return loading._replace(action_place=(module.path, module.name_span(node, node.name)), facts=facts)


def _misfit(parameters: ast.arguments) -> str | None:
    """Why a call with one argument raises `TypeError`, if it does."""
    positional = [*parameters.posonlyargs, *parameters.args]
    required = positional[1 : max(1, len(positional) - len(parameters.defaults))]
    required += [
        name
        for name, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
        if not default
    ]
    if not positional and not parameters.vararg:
        return "defined with no parameter"
    return f"defined with another required parameter, `{required[0].arg}`" if required else None
