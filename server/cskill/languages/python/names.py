"""The names in a Python skill that cannot work. pyflakes finds those that are undefined."""

import ast
import os
from collections.abc import Iterator

from pyflakes.checker import Checker as NameChecker
from pyflakes.messages import UndefinedLocal, UndefinedName

from cskill.base.text import Span, did_you_mean
from cskill.languages.loading import Fault
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import FUNCTIONS, PythonModule, line_of, module_files

_NEWER_BUILTINS = ("PythonFinalizationError", "ImportCycleError", "frozendict", "sentinel")
_EVALUATES_ALL = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.Call, ast.keyword, ast.Starred, ast.Attribute),
    *(ast.Subscript, ast.BinOp, ast.UnaryOp, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr),
    *(ast.FormattedValue, ast.ClassDef, ast.withitem, ast.arguments),
)
_EVALUATES_FIELDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((ast.If, ast.While, ast.IfExp), ("test",)),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), ("decorator_list", "args")),
    ast.For: ("iter",),
    ast.AnnAssign: ("value",),
    ast.Compare: ("left",),
}


def name_faults(graph: PythonGraph, module: PythonModule) -> Iterator[tuple[Fault, ast.expr]]:
    """Each with the expression that raises."""
    yield from _undefined(graph, module)
    yield from _missing_members(graph, module)


def statement_that_runs(module: PythonModule, node: ast.AST) -> ast.AST | None:
    """The statement at the top level, if running it evaluates the node with nothing to catch an error."""
    while (parent := module.parents[node]) is not module.tree:
        fields = [getattr(parent, name) for name in _EVALUATES_FIELDS.get(type(parent), ())]
        fields += parent.items[:1] if isinstance(parent, ast.With) else []
        is_named = any(node is field or (isinstance(field, list) and node in field) for field in fields)
        if not (is_named or isinstance(parent, _EVALUATES_ALL)):
            return None
        node = parent
    return node


def may_be_bound(module: PythonModule, name: str, statement: ast.AST) -> bool:
    """Whether anything binds the name before the end of a statement, however it may be deleted again."""
    later = statement.targets if isinstance(statement, ast.Assign) and len(statement.targets) == 1 else ()
    inside = (
        it.id if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load) else getattr(it, "name", None)
        for it in ast.walk(statement)
        if it not in later and it is not statement
    )
    outside = (
        it
        for key in (name, "*")
        for it in module.bindings.get(key, ())
        if it not in later and it is not statement
    )
    return name.startswith("__") or name in inside or any(line_of(it) <= line_of(statement) for it in outside)


def unbound_names(module: PythonModule) -> Iterator[tuple[ast.Name, bool]]:
    """As pyflakes sees them. Each with whether it is a function's own variable, which is assigned later."""
    try:
        # pyflakes marks the nodes that it visits, so it gets a tree of its own.
        messages = NameChecker(ast.parse(module.lines.text), module.path).messages
    except (RecursionError, SyntaxError):
        return
    names = {(it.lineno, it.col_offset): it for it in module.parents if isinstance(it, ast.Name)}
    for found in messages:
        node = names.get((found.lineno, found.col))
        if node and isinstance(found, UndefinedName | UndefinedLocal) and node.id not in _NEWER_BUILTINS:
            yield node, isinstance(found, UndefinedLocal)


def _undefined(graph: PythonGraph, module: PythonModule) -> Iterator[tuple[Fault, ast.expr]]:
    package = module.path.removesuffix(os.sep + "__init__.py")
    for node, is_local in () if module.defines_names_dynamically else unbound_names(module):
        # Importing a module gives its name to its package.
        if any(path in graph.modules for path in module_files(package, node.id)):
            continue
        at_load = statement_that_runs(module, node) is not None
        effect = "loading raises" if at_load else "this raises when it is reached"
        if is_in_unevaluated_annotation(module, node):
            effect = "whatever reads this annotation fails"
        is_early = is_local or (at_load and node.id in module.bindings)
        rule = ("throws-on-load" if at_load else "misused-name") if is_early else "undefined-name"
        message = (
            f"`{node.id}` {'is used before it is assigned' if is_early else 'is not defined'}, so {effect}."
        )
        yield Fault(rule, message, module.path, module.span(node), subject=node.id), node


def is_in_unevaluated_annotation(module: PythonModule, node: ast.AST, *, are_lazy: bool = False) -> bool:
    """They all `are_lazy` from Python 3.14. That of a variable in a function is never evaluated."""
    imports = module.bindings.get("annotations", ())
    are_lazy |= any(isinstance(it, ast.ImportFrom) and it.module == "__future__" for it in imports)
    for parent in module.above(node):
        if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            scopes = (it for it in module.above(parent) if isinstance(it, (*FUNCTIONS, ast.ClassDef)))
            return are_lazy or (
                isinstance(parent, ast.AnnAssign) and isinstance(next(scopes, None), FUNCTIONS)
            )
        node = parent
    return False


def _missing_members(graph: PythonGraph, module: PythonModule) -> Iterator[tuple[Fault, ast.expr]]:
    """Of a module of the skill that is imported whole."""
    nodes = list(module.parents)
    rebound = {it.arg for it in nodes if isinstance(it, ast.arg)}
    rebound |= {it.id for it in nodes if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)}
    spelled = {it.value for it in nodes if isinstance(it, ast.Constant)}
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=local), attr=member, ctx=ast.Load()) if local not in rebound:
                statement, *others = module.bindings.get(local, [node])
                if others or not isinstance(statement, ast.ImportFrom) or member in spelled:
                    continue
                name = next(it.name for it in statement.names if (it.asname or it.name) == local)
                path = graph.submodule(module, statement, name)
                if path and path.endswith(f"{name}.py") and graph.provides(path, member) is False:
                    _, _, line, end = module.span(node)
                    message = (
                        f"`{name}` has no `{member}`.{did_you_mean(member, graph.module(path).bindings)}"
                    )
                    span = Span(line, end - len(member), line, end)
                    yield (
                        Fault("missing-export", message, module.path, span, imported=path, subject=member),
                        node,
                    )
