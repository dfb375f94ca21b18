"""The names in a Python script that raise when they are reached."""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import did_you_mean
from cskill.languages.loading import Fault
from cskill.languages.python.constants import Function
from cskill.languages.python.environment import is_standard_module
from cskill.languages.python.modules import FUNCTIONS, PythonModule, line_of, own_nodes

_GIVEN_BY_A_HOST = lazy_pattern(
    r"get_ipython|display|In|Out|bpy|snakemake|spark|sc|dbutils|gdb|lldb|unreal|App|Gui|FreeCAD|profile|_|__\w+__"
    r"|unicode|basestring|unichr|long|xrange|raw_input"
)
"""By a program that embeds Python, by gettext, or by Python 2 behind a test of the version."""
_MAKES_NAMES = lazy_pattern(
    r"\b(globals|locals|vars|dir)\(\)|(?<![\w.])exec\(|sys\.modules\[|f_globals|global_enum"
)
_NEVER_TRUE = lazy_pattern(r"(\w+\.)?TYPE_CHECKING|False|0")
_AS_A_SCRIPT = lazy_pattern(r"__name__ == '__main__'")
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


def undefined_names(module: PythonModule, *, is_run: bool, has_lazy_annotations: bool) -> Iterator[Fault]:
    """The first use of each. Without `is_run`, the module is only imported."""
    suspects = _suspects(module)
    if not suspects or _MAKES_NAMES.search(module.lines.text):
        return
    from cskill.languages.python.names import is_in_unevaluated_annotation, unbound_names

    nodes = [*(node for node, _ in unbound_names(module)), *_hidden_by_an_import(module, suspects)]
    for node in sorted(nodes, key=lambda it: (it.lineno, it.col_offset)):
        if (
            node.id in suspects
            and not is_in_unevaluated_annotation(module, node, are_lazy=has_lazy_annotations)
            and _raises(module, node, is_run)
            and (problem := _problem(module, node))
        ):
            suspects.remove(node.id)
            yield Fault("undefined-name", problem, module.path, module.span(node), subject=node.id)


def _suspects(module: PythonModule) -> set[str]:
    """Python's own table of symbols clears most modules in a fraction of the time that pyflakes needs."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(module.lines.text, module.path, "exec")]
    except (SyntaxError, ValueError, RecursionError):
        return set()
    found, bound = set(), module.bindings
    for table in tables:
        tables += table.get_children()
        for symbol in filter(symtable.Symbol.is_referenced, table.get_symbols()):
            name = symbol.get_name()
            if name in bound:
                # A function that imports or assigns it hides the global, also from its earlier lines.
                is_suspect = table is not tables[0] and symbol.is_local() and not symbol.is_parameter()
            else:
                is_suspect = symbol.is_global() and not hasattr(builtins, name)
            found.update([name] if is_suspect else [])
    at_the_top = (it for it in own_nodes(module.tree) if isinstance(it, ast.Name)) if module.tree else ()
    found.update(it.id for it in at_the_top if it.id in bound and it.lineno < line_of(bound[it.id][0]))
    return {name for name in found if not _GIVEN_BY_A_HOST.fullmatch(name)}


def _hidden_by_an_import(module: PythonModule, names: set[str]) -> Iterator[ast.Name]:
    """pyflakes takes them for the global, though their function imports the name again further down."""
    aliases = (it for it in module.parents if isinstance(it, ast.alias))
    for alias, name in ((it, name) for it in aliases for name in names if _binds(it, name)):
        function = _owner(module, alias)
        if isinstance(function, FUNCTIONS):
            nodes = [it for it in own_nodes(function) if line_of(it) >= function.body[0].lineno]
            if not any(isinstance(it, ast.Global | ast.Nonlocal) and name in it.names for it in nodes):
                yield from (it for it in nodes if isinstance(it, ast.Name) and it.id == name)


def _raises(module: PythonModule, node: ast.AST, is_run: bool) -> bool:
    for above in module.above(node):
        match above:
            case ast.If(test=test, body=body) if node in body:
                if _NEVER_TRUE.fullmatch(text := ast.unparse(test)) or (
                    _AS_A_SCRIPT.fullmatch(text) and not is_run
                ):
                    return False
            case ast.IfExp(test=ast.Constant()) | ast.BoolOp(values=[ast.Constant(), *_]):
                return False
            case ast.Try(body=body, handlers=handlers) if node in body:
                # A `try` of one line that catches everything asks whether the name is there.
                caught = " ".join(ast.unparse(it.type) if it.type else "Exception" for it in handlers)
                is_probe = (
                    len(body) == 1
                    and line_of(node) == body[0].end_lineno
                    and re.search(r"\b(Base)?Exception", caught)
                )
                if is_probe or re.search("NameError|UnboundLocalError", caught):
                    return False
            case ast.With(items=items) if any("NameError" in ast.unparse(it) for it in items):
                return False
        node = above
    return True


def _problem(module: PythonModule, node: ast.Name) -> str | None:
    """None where it depends on what ran before, which pyflakes does not weigh."""
    around = list(module.above(node))
    scopes = [it for it in around if isinstance(it, Function | ast.Module)]
    spelled = (it for it in module.parents if _binds(it, node.id))
    given = [
        it
        for it in spelled
        if not isinstance(module.parents[it], ast.comprehension) and _owner(module, it) in scopes
    ]
    if not given:
        advice = " Import it." if is_standard_module(node.id) else did_you_mean(node.id, module.bindings)
        return f"`{node.id}` is not defined, so this raises when it is reached.{advice}"
    own = [it for it in given if _owner(module, it) is scopes[0]]
    is_first = own and all(line_of(it) > node.lineno for it in own)
    if is_first and not any(isinstance(it, (*_LOOPS, ast.GeneratorExp)) for it in around):
        line = min(map(line_of, own))
        return f"`{node.id}` is used before line {line} assigns it, so this raises when it is reached."
    return None


def _binds(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.alias):
        return (node.asname or node.name.partition(".")[0]) == name
    is_stored = isinstance(node, ast.Name) and node.id == name and not isinstance(node.ctx, ast.Load)
    return is_stored or name in (
        getattr(node, "name", None),
        getattr(node, "arg", None) if isinstance(node, ast.arg) else None,
    )


def _owner(module: PythonModule, node: ast.AST) -> ast.AST:
    return next(it for it in module.above(node) if isinstance(it, Function | ast.ClassDef | ast.Module))
