"""What a Python expression may be, where that is written out in its module."""

import ast
from collections.abc import Iterator

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.languages.python.modules import PythonModule
from cskill.languages.steps import pattern_words

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_OPENING_QUOTE = lazy_pattern(r"""[rRuU]?('{3}|"{3}|['"])""")
_MAX_DEPTH = 6
_CHANGES = ("add", "append", "extend", "insert", "update", "setdefault")


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def inside_quotes(module: PythonModule, node: ast.expr) -> Span:
    span = module.span(node)
    opening = _OPENING_QUOTE.match(module.lines.line(span.line), span.column)
    if opening is None:
        return span
    return span._replace(column=opening.end(), end_column=span.end_column - len(opening[1]))


def scope_of(module: PythonModule, node: ast.AST) -> ast.AST:
    while node in module.parents and not isinstance(node := module.parents[node], Function):
        pass
    return node


def decorators_of(function: Function) -> list[str]:
    return [] if isinstance(function, ast.Lambda) else list(map(ast.unparse, function.decorator_list))


def parameters_of(module: PythonModule, function: Function) -> list[ast.arg]:
    """Those that a call fills by position."""
    is_bound = isinstance(module.parents.get(function), ast.ClassDef) and "staticmethod" not in decorators_of(
        function
    )
    return [*function.args.posonlyargs, *function.args.args][is_bound:]


def values_of(module: PythonModule, node: ast.AST | None, depth: int = 0) -> list[ast.AST] | None:
    """The literals that it may be; None if that cannot be told. A parameter stands for itself."""
    match node:
        case _ if depth > _MAX_DEPTH:
            return None
        case ast.Call(func=ast.Name(id="set" | "frozenset" | "tuple" | "list"), args=[inner]):
            return values_of(module, inner, depth + 1)
        case ast.Name():
            target = _only_binding(module, node)
        case _:
            return None if node is None else [node]
    match module.parents.get(target) if target else None:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return values_of(module, value, depth + 1)
        case ast.For(iter=iterated) | ast.comprehension(iter=iterated):
            return items_of(module, iterated, depth + 1)
    return [target] if isinstance(target, ast.arg) else None


def items_of(module: PythonModule, node: ast.AST, depth: int = 0) -> list[ast.AST] | None:
    """Of a list, a tuple or a set; of a dictionary, the keys."""
    match values_of(module, node, depth):
        case [ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts)]:
            found = [values_of(module, part, depth + 1) for part in parts]
        case [ast.Dict(keys=keys)]:
            found = [values_of(module, key, depth + 1) for key in keys]
        case _:
            return None
    return None if None in found else [value for values in found for value in values or ()]


def word_lists(module: PythonModule, word: str) -> Iterator[set[str]]:
    for node, holder in module.parents.items():
        if word in (text := string_of(node) or ""):
            if isinstance(holder, ast.List | ast.Tuple | ast.Set):
                yield set(filter(None, map(string_of, holder.elts)))
            elif isinstance(holder, ast.Call) and ast.unparse(holder.func).startswith("re."):
                yield pattern_words(text)


def _only_binding(module: PythonModule, name: ast.Name) -> ast.AST | None:
    """None also if the module adds to what the variable holds."""
    scope = scope_of(module, name)
    spelled = module.names.get(name.id, [])
    if any(_is_added_to(module, it) for it in spelled):
        return None
    given = [it for it in spelled if not isinstance(getattr(it, "ctx", None), ast.Load)]
    own = [it for it in given if scope_of(module, it) is scope]
    found = own or given
    return found[0] if len(found) == 1 and scope_of(module, found[0]) in (scope, module.tree) else None


def _is_added_to(module: PythonModule, name: ast.AST) -> bool:
    match module.parents.get(name):
        case ast.Subscript(value=value, ctx=ast.Store()):
            return value is name
        case ast.Attribute(attr=method):
            return method in _CHANGES
    return False
