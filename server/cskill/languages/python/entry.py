"""What loading a Python entry would do."""

import ast

from cskill.base.text import FILE_START
from cskill.contract import ACTION
from cskill.languages.loading import Declaration, Fault, Loading
from cskill.languages.python import inference
from cskill.languages.python.following import action_facts, unawaited_calls
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import PythonModule
from cskill.languages.python.names import name_faults
from cskill.languages.python.value_uses import skill_mentions

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_MAX_ALIASES = 20


def load_entry(graph: PythonGraph, path: str) -> Loading:
    entry = graph.modules[path]
    mentions = tuple(mention for module in graph.modules.values() for mention in skill_mentions(module))
    of_names = list(name_faults(graph))
    promises = (fault for module in graph.modules.values() for fault in unawaited_calls(graph, module))
    problem = graph.environment.problem
    unusable = [Fault("uninstalled-dependency", problem, path, FILE_START)] if problem else []
    loading = Loading(
        (*graph.faults, *(fault for fault in of_names if not fault.severity)),
        tuple(graph.modules),
        mentions=mentions,
        risks=(*(fault for fault in of_names if fault.severity), *promises, *unusable),
    )
    provided = graph.provides(path, ACTION)
    if provided is None or entry.tree is None or (not provided and graph.may_be_supplied(ACTION)):
        return loading
    if provided:
        found = _with_action(loading._replace(action="found"), graph, entry)
        return loading if found.action == "not-function" and graph.may_be_supplied(ACTION) else found
    declarations = {
        name: Declaration(entry.name_span(node, name), True, () if name.startswith("_") else (name,))
        for name, (node, *_) in entry.bindings.items()
        if isinstance(node, _FUNCTIONS)
    }
    return loading._replace(action="missing", declarations=declarations)


def _with_action(loading: Loading, graph: PythonGraph, module: PythonModule) -> Loading:
    """Imports are followed here, since jedi would read the disk rather than unsaved text."""
    name = ACTION
    for _ in range(_MAX_ALIASES):
        known = module.bindings
        bound = known.get(name, [])
        if len(bound) != 1 or any(_line(star) >= _line(bound[0]) for star in known.get("*", ())):
            break
        node = bound[0]
        if isinstance(node, _FUNCTIONS):
            if not node.decorator_list and (misfit := _misfit(node.args)):
                loading = loading._replace(action="not-function", action_value=misfit)
            return _with_function(loading, graph, module, node)
        if isinstance(node, ast.Name):
            return _with_variable(loading, graph, module, node)
        source = graph.source_of(module, node) if isinstance(node, ast.ImportFrom) else None
        if source not in graph.modules or not isinstance(node, ast.ImportFrom):
            break
        name = next(alias.name for alias in node.names if (alias.asname or alias.name) == name)
        module = graph.modules[source]
    return loading


def _with_variable(loading: Loading, graph: PythonGraph, module: PythonModule, variable: ast.Name) -> Loading:
    span = module.span(variable)
    loading = loading._replace(action_place=(module.path, span))
    inferred = inference.infer(module.lines.text, module.path, span.line, span.column)
    if inferred.function and (home := graph.modules.get(inferred.function[0])) and home.tree:
        for node in home.tree.body:
            if isinstance(node, _FUNCTIONS) and node.lineno == inferred.function[1]:
                return _with_function(loading, graph, home, node)
    if inferred.value and _is_plainly_assigned(module, variable):
        return loading._replace(action="not-function", action_value=inferred.value)
    return loading


def _is_plainly_assigned(module: PythonModule, variable: ast.Name, steps_left: int = _MAX_ALIASES) -> bool:
    """jedi only guesses at what calls return and attributes hold, and a guess must not become an error."""
    assert module.tree is not None
    for statement in module.tree.body:
        targets = (
            statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
        )
        value = getattr(statement, "value", None)
        if variable not in targets or value is None:
            continue
        if not isinstance(value, ast.Name):
            return isinstance(value, ast.Constant | ast.JoinedStr | ast.Dict | ast.List | ast.Tuple | ast.Set)
        earlier, *others = module.bindings.get(value.id, [value, value])
        if isinstance(earlier, ast.Name) and not others and steps_left:
            return _is_plainly_assigned(module, earlier, steps_left - 1)
        return isinstance(earlier, ast.Import) and not others
    return False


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


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)
