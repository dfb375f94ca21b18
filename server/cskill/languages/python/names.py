"""The names in a Python skill that cannot work. pyflakes finds those that are undefined."""

import ast
import os
from collections.abc import Iterator

from pyflakes.checker import Checker as NameChecker
from pyflakes.messages import UndefinedLocal, UndefinedName

from cskill.base.diagnostics import Severity
from cskill.base.text import Span, did_you_mean
from cskill.languages.loading import Fault
from cskill.languages.python.graph import PythonGraph
from cskill.languages.python.modules import PythonModule

_EVALUATES_ALL = (
    *(ast.Module, ast.Expr, ast.Assign, ast.AugAssign, ast.Call, ast.keyword, ast.Starred, ast.Attribute),
    *(ast.Subscript, ast.BinOp, ast.UnaryOp, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr),
    *(ast.FormattedValue, ast.ClassDef, ast.withitem, ast.arguments),
)
_EVALUATES_FIELDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((ast.If, ast.While, ast.IfExp), ("test",)),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), ("decorator_list", "args")),
    ast.For: ("iter",),
    ast.With: ("items",),
    ast.AnnAssign: ("value",),
    ast.Compare: ("left",),
}


def name_faults(graph: PythonGraph) -> Iterator[Fault]:
    """Those with no severity of their own stop the skill from loading."""
    for module in graph.modules.values():
        if module.tree:
            yield from _undefined(graph, module, module.tree)
            yield from _missing_members(graph, module)
            for statement in module.tree.body:
                if isinstance(statement, ast.Raise):
                    message = "Loading reaches this `raise`, and nothing catches it."
                    yield Fault("throws-on-load", message, module.path, module.name_span(statement, "raise"))
    yield from _cycles(graph, next(iter(graph.modules.values())), {}, set())


def runs_at_load(module: PythonModule, node: ast.AST) -> bool:
    while (parent := module.parents.get(node)) is not None:
        fields = [getattr(parent, name) for name in _EVALUATES_FIELDS.get(type(parent), ())]
        is_named = any(node is field or (isinstance(field, list) and node in field) for field in fields)
        if not (is_named or isinstance(parent, _EVALUATES_ALL)):
            return False
        node = parent
    return True


def _undefined(graph: PythonGraph, module: PythonModule, tree: ast.Module) -> Iterator[Fault]:
    if module.defines_names_dynamically:
        return
    try:
        # pyflakes marks the nodes that it visits, so it gets a tree of its own.
        messages = NameChecker(ast.parse(module.lines.text), module.path).messages
    except (RecursionError, SyntaxError):
        return
    names = {(it.lineno, it.col_offset): it for it in module.parents if isinstance(it, ast.Name)}
    for found in messages:
        node = names.get((found.lineno, found.col))
        if (
            node is None
            or not isinstance(found, UndefinedName | UndefinedLocal)
            or graph.may_be_supplied(node.id)
        ):
            continue
        at_load = runs_at_load(module, node)
        effect = "loading raises" if at_load else "this raises when it is reached"
        is_early = isinstance(found, UndefinedLocal) or (at_load and node.id in module.bindings)
        rule = ("throws-on-load" if at_load else "misused-name") if is_early else "undefined-name"
        message = (
            f"`{node.id}` {'is used before it is assigned' if is_early else 'is not defined'}, so {effect}."
        )
        severity: Severity | None = None if at_load else "warning"
        yield Fault(rule, message, module.path, module.span(node), severity=severity, subject=node.id)


def _missing_members(graph: PythonGraph, module: PythonModule) -> Iterator[Fault]:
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
                is_plain = path and path.endswith(f"{name}.py")
                if (
                    path
                    and is_plain
                    and graph.provides(path, member) is False
                    and not graph.may_be_supplied(member)
                ):
                    _, _, line, end = module.span(node)
                    yield Fault(
                        "missing-export",
                        f"`{name}` has no `{member}`.{did_you_mean(member, graph.module(path).bindings)}",
                        module.path,
                        Span(line, end - len(member), line, end),
                        severity=None if runs_at_load(module, node) else "warning",
                        imported=path,
                        subject=member,
                    )


def _cycles(
    graph: PythonGraph, module: PythonModule, running: dict[str, int], done: set[str]
) -> Iterator[Fault]:
    """`running` has the line that each unfinished module has reached."""
    done.add(module.path)
    for statement in module.tree.body if module.tree and len(running) < 100 else ():
        if not isinstance(statement, ast.ImportFrom):
            continue
        source, now = graph.source_of(module, statement), running | {module.path: statement.lineno}
        for alias in statement.names:
            submodule = graph.submodule(module, statement, alias.name)
            for path in (source, submodule):
                if path in graph.modules and path not in done:
                    yield from _cycles(graph, graph.modules[path], now, done)
            bound = graph.modules[source].bindings if source in running else {}
            lines = [getattr(node, "lineno", 0) for node in bound.get(alias.name, ())]
            if (
                source
                and lines
                and not submodule
                and "*" not in bound
                and min(lines) > running[source]
                and not graph.may_be_supplied(alias.name)
            ):
                message = (
                    f"`{alias.name}` does not exist yet, so loading raises: "
                    f"`{os.path.basename(source)}` defines it, "
                    "but is in an import cycle with this module and has not come that far."
                )
                severity: Severity | None = "warning" if graph.has_imports_out_of_order else None
                yield Fault("throws-on-load", message, module.path, module.span(alias), severity=severity)
