"""The constants in the calls that build a Python script's parser."""

import ast
from collections import Counter
from functools import cached_property

from cskill.base.text import Span
from cskill.languages.python.modules import PythonModule

_MOST_LEVELS = 6
_CHANGES_A_COLLECTION = ("append", "extend", "insert", "add", "update", "setdefault")


class Unknown:
    """Stands for a value that the source does not tell."""


class Constants:
    def __init__(self, module: PythonModule) -> None:
        self.module = module
        self.nodes = list(ast.walk(module.tree)) if module.tree else []

    def value(self, node: ast.expr | None, default: object = None, level: int = 0) -> object:
        if node is None:
            return default
        if level > _MOST_LEVELS:
            return Unknown
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name) if name in self._assigned_once:
                return self.value(self._assigned_once[name], level=level + 1)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [self.value(item, level=level + 1) for item in items]
            case ast.Dict(keys=keys):
                return [self.value(key, Unknown, level + 1) for key in keys]
            case ast.Call(func=ast.Name(id="list" | "tuple" | "sorted"), args=[inner]):
                return self.value(inner, level=level + 1)
            case ast.Call(func=ast.Attribute(value=inner, attr="keys"), args=[]):
                return self.value(inner, level=level + 1)
        return Unknown

    def text(self, node: ast.expr | None) -> str:
        value = self.value(node)
        return " ".join(value.split()) if isinstance(value, str) else ""

    def texts(self, node: ast.expr | None) -> tuple[str, ...] | None:
        values = self.value(node)
        is_known = isinstance(values, list) and all(type(value) in (str, int) for value in values)
        return tuple(map(str, values)) if is_known and isinstance(values, list) else None

    def place_in(self, node: ast.expr, name: str) -> Span | None:
        """Where a string literal spells the name."""
        line, column, end_line, end_column = self.module.span(node)
        start = self.module.lines.line(line).find(name, column, end_column)
        return Span(line, start, line, start + len(name)) if start >= 0 and line == end_line else None

    def end_of(self, node: ast.expr) -> Span:
        return Span(*self.module.span(node)[2:] * 2)

    @cached_property
    def reads_argv_itself(self) -> bool:
        """Other than to count the arguments, or to hand them all over."""
        harmless: set[ast.AST] = set()
        for node in self.nodes:
            match node:
                case ast.Call(func=ast.Name(id="len"), args=[counted]):
                    harmless.add(counted)
                case ast.Call(
                    args=[
                        ast.Subscript(value=whole, slice=ast.Slice(lower=ast.Constant(value=1), upper=None))
                    ]
                ):
                    harmless.add(whole)
                case ast.Subscript(value=whole, slice=ast.Constant(value=0)):
                    harmless.add(whole)
        return any(
            (isinstance(it, ast.Attribute) and it.attr == "argv" and it not in harmless)
            or (isinstance(it, ast.alias) and it.name == "argv")
            for it in self.nodes
        )

    @cached_property
    def counts_argv(self) -> bool:
        """Such a script often does something else when it gets no arguments."""
        return "len(sys.argv)" in self.module.lines.text

    @cached_property
    def _assigned_once(self) -> dict[str, ast.expr]:
        changes: Counter[str] = Counter()
        values = {}
        for node in self.nodes:
            match node:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ):
                    values[name] = value
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    changes[name] += 1
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                    changes[name] += 1
                case ast.Attribute(value=ast.Name(id=name), attr=method) if method in _CHANGES_A_COLLECTION:
                    changes[name] += 1
        return {name: value for name, value in values.items() if changes[name] == 1}


def keywords(call: ast.Call) -> dict[str | None, ast.expr]:
    """The key of `**more` is None."""
    return {keyword.arg: keyword.value for keyword in call.keywords}


def last_name(node: ast.AST | None) -> str:
    """`option` for `option`, `click.option` and `click.option(…)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
