"""What a Python expression does with a value. `languages/flow.py` follows it from there."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from cskill.base.text import Span
from cskill.languages.loading import Mention, Position
from cskill.languages.python.conditions import PythonConditions
from cskill.languages.python.constants import (
    Function,
    decorators_of,
    inside_quotes,
    parameters_of,
    scope_of,
    string_of,
)
from cskill.languages.python.modules import PythonModule
from cskill.languages.steps import (
    Callee,
    Element,
    Exposed,
    Held,
    Lost,
    Operand,
    Passed,
    Read,
    Returned,
    Same,
    Step,
    Tested,
)

_BUILT_IN = {
    "json.loads": Callee("parser"),
    **dict.fromkeys(("str", "int", "float", "json.dumps"), Callee("converts")),
    **dict.fromkeys(("print", "bool", "ValueError", "RuntimeError", "Exception"), Callee("shows")),
    "len": Callee("converts"),
}


class Variable(NamedTuple):
    """One that is given the value, by this node."""

    scope: ast.AST
    name: str
    given_by: ast.expr | ast.arg


class RelativeName(NamedTuple):
    statement: ast.ImportFrom
    name: str
    member: str | None = None


class PythonReader:
    def __init__(self, module: PythonModule) -> None:
        self._module = module
        self._parents = module.parents
        self.path = module.path
        self.conditions = PythonConditions(module)

    def span(self, handle: ast.expr | Variable) -> Span:
        return self._module.span(handle.given_by if isinstance(handle, Variable) else handle)

    def steps(self, handle: ast.expr | Variable) -> Iterator[Step]:
        return self._variable(handle) if isinstance(handle, Variable) else self._use(handle)

    def parameter(self, function: Function, position: Position) -> Variable | None:
        declared = parameters_of(self._module, function)
        named = [it for it in (*declared, *function.args.kwonlyargs) if it.arg == position]
        found = named or (declared[position : position + 1] if isinstance(position, int) else [])
        return Variable(function, found[0].arg, found[0]) if found else None

    def argument(self, call: ast.Call, position: Position) -> ast.expr | None:
        if any(isinstance(it, ast.Starred) for it in call.args):
            return None
        return call.args[position] if isinstance(position, int) and position < len(call.args) else None

    def callback(self, call: ast.Call) -> None:
        return None

    def gives_promise(self, call: ast.Call) -> bool:
        """Outside an `async def`, a call to the model or to a skill blocks."""
        return isinstance(scope_of(self._module, call), ast.AsyncFunctionDef)

    def spelled(self, member: str) -> Iterator[Span]:
        return (
            inside_quotes(self._module, it)
            for it in self._parents
            if isinstance(it, ast.expr) and string_of(it) == member
        )

    def options(self, call: ast.Call, index: int) -> Iterator[tuple[str, Span, str | None]]:
        return ((name, span, string_of(value)) for name, span, value in _options(self._module, call, index))

    def callee(self, call: ast.Call) -> Callee | None:
        if (text := ast.unparse(call.func)) in _BUILT_IN:
            return _BUILT_IN[text]
        match call.func:
            case ast.Attribute(value=ast.Name(id="self"), attr=name) if around := self._class_around(call):
                function = _method(around, name)
            case ast.Attribute(value=ast.Name(id=name), attr=member):
                function = self._class_method(name, member)
                if function is None:
                    return self._imported(name, member)
            case ast.Name(id=name):
                function = self.function_called(name)
                if function is None:
                    return self._imported(name, None)
            case _:
                return None
        return Callee("local", function, len(self._first_arguments.get(text, ())) > 1) if function else None

    @cached_property
    def _first_arguments(self) -> dict[str, set[str]]:
        """By the name that is called."""
        given: dict[str, set[str]] = {}
        for it in self._parents:
            if isinstance(it, ast.Call) and it.args and isinstance(it.func, ast.Name | ast.Attribute):
                given.setdefault(ast.unparse(it.func), set()).add(ast.dump(it.args[0]))
        return given

    def function_called(self, name: str) -> Function | None:
        match self._module.bindings.get(name):
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as function] if not function.decorator_list:
                return function
            case [ast.ClassDef() as holder]:
                return _method(holder, "__init__")
        return None

    def _class_method(self, name: str, member: str) -> Function | None:
        match self._module.bindings.get(name):
            case [ast.ClassDef() as holder]:
                return _method(holder, member, ["classmethod"]) or _method(holder, member, ["staticmethod"])
        return None

    def _imported(self, name: str, member: str | None) -> Callee | None:
        match self._module.bindings.get(name):
            case [ast.ImportFrom() as statement]:
                original = next(it.name for it in statement.names if (it.asname or it.name) == name)
                return Callee("imported", RelativeName(statement, original, member))
        return None

    def _class_around(self, node: ast.AST) -> ast.ClassDef | None:
        holder = self._parents.get(scope_of(self._module, node))
        return holder if isinstance(holder, ast.ClassDef) else None

    def _variable(self, variable: Variable) -> Iterator[Step]:
        """It is not followed plainly if it is assigned again, or shadowed."""
        scope, name, given_by = variable
        nodes = list(ast.walk(scope))
        named = [
            node
            for node in nodes
            if (isinstance(node, ast.Name) and node.id == name)
            or (isinstance(node, ast.arg) and node.arg == name)
            or (isinstance(node, ast.Attribute) and "." in name and ast.unparse(node) == name)
        ]
        outer = (it for it in nodes if isinstance(it, ast.Global | ast.Nonlocal))
        if "." in name or any(name in it.names for it in outer):
            yield Exposed()
        reads = [node for node in named if isinstance(getattr(node, "ctx", None), ast.Load)]
        is_replaced = any(node is not given_by and node not in reads for node in named)
        yield from (Same(node, "reassigned" if is_replaced else "plainly") for node in reads)

    def _target(self, target: ast.expr, scope: ast.AST | None = None) -> Variable | None:
        if isinstance(target, ast.Name):
            return Variable(scope or scope_of(self._module, target), target.id, target)
        around = self._class_around(target)
        return (
            Variable(around, ast.unparse(target), target)
            if around and ast.unparse(target).startswith("self.")
            else None
        )

    def _use(self, node: ast.expr) -> Iterator[Step]:
        parent = self._parents.get(node)
        outer = self._parents.get(parent) if parent else None
        match parent:
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                yield Same(variable) if (variable := self._target(target)) else Lost()
            case ast.Await():
                yield Same(parent, "awaited")
            case ast.Subscript(value=owner, slice=ast.Slice()) if owner is node:
                yield Element(parent)
            case ast.Subscript(value=owner, slice=key) if owner is node:
                is_read = isinstance(parent.ctx, ast.Load)
                yield (
                    self._key(parent, key) if is_read else Tested(string_of(key) or "", key, is_supplied=True)
                )
            case ast.Attribute(attr="get" | "pop" | "setdefault" as method) if (
                isinstance(outer, ast.Call) and outer.args
            ):
                yield self._key(outer, outer.args[0])
                if method == "setdefault":
                    yield Tested(string_of(outer.args[0]) or "", outer.args[0], is_supplied=True)
            case ast.Call(func=ast.Name(id="cast"), args=[_, value]) if value is node:
                yield Same(parent)
            case ast.Dict(keys=keys, values=values) if node in values and keys[values.index(node)] is None:
                yield Same(parent, "reassigned")
            case ast.Attribute(attr=name):
                _, _, line, end = self.span(parent)
                yield self._read(
                    parent, _camel_case(name), Span(line, end - len(name), line, end), "attribute"
                )
            case (
                ast.Call(func=ast.Name(id="hasattr"), args=[subject, ast.Constant(value=str(name))])
                | ast.Call(func=ast.Name(id="getattr"), args=[subject, ast.Constant(value=str(name)), _])
            ) if subject is node:
                yield Tested(_camel_case(name))
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]) if key is not node:
                yield Tested(string_of(key) or "", key)
                yield from [Operand()] if isinstance(node, ast.Call) and string_of(key) is None else ()
            case ast.Call(func=ast.Name(id="isinstance" | "type")):
                yield Tested(None)
            case ast.Call(args=given) if node in given and not any(
                isinstance(it, ast.Starred) for it in given
            ):
                yield Passed(parent, given.index(node))
            case ast.keyword(arg=str(keyword)):
                yield Passed(outer, keyword)
            case ast.BoolOp(op=ast.Or(), values=[first, *_]):
                yield Same(parent, "plainly" if first is node else "as a fallback")
            case ast.Dict(keys=keys, values=values) if node in values and (
                key_text := string_of(keys[values.index(node)])
            ):
                yield Held(parent, key_text)
            case ast.Return() | ast.Lambda():
                yield Returned(scope_of(self._module, node))
            case ast.FormattedValue():
                yield Operand(outer)
            case ast.BinOp():
                yield Operand(parent)
            case ast.For(iter=iterated, target=target) | ast.comprehension(iter=iterated, target=target) if (
                iterated is node
            ):
                yield Element(self._target(target, outer if isinstance(parent, ast.comprehension) else None))
            case ast.If() | ast.While() | ast.UnaryOp() | ast.Compare():
                yield from [Operand()] if isinstance(node, ast.Call) else ()
            case ast.IfExp(test=test):
                yield from () if test is node else [Same(parent, "as a fallback")]
            case ast.Expr() | ast.BoolOp():
                pass
            case _:
                yield Lost()

    def _key(self, node: ast.expr, key: ast.expr) -> Read | Element:
        name = string_of(key)
        return (
            Element(node, key)
            if name is None
            else self._read(node, name, inside_quotes(self._module, key), "key")
        )

    def _read(self, node: ast.expr, name: str, span: Span, style: Literal["key", "attribute"]) -> Read:
        parent = self._parents.get(node)
        call = parent if isinstance(parent, ast.Call) and parent.func is node else None
        choices = parent.values if isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) else []
        return Read(
            *(name, span, node, call, style),
            is_called=call is not None,
            is_supplied=self._is_caught(node, "KeyError" if style == "key" else "AttributeError"),
            others=[self.span(it) for it in choices if it is not node and not isinstance(it, ast.Constant)],
            readers=[self.span(node)],
        )

    def _is_caught(self, node: ast.AST, error: str) -> bool:
        """Whether a `try` around the node names this very error."""
        while (parent := self._parents.get(node)) is not None:
            handlers = parent.handlers if isinstance(parent, ast.Try) and node in parent.body else ()
            caught = (part for handler in handlers if handler.type for part in ast.walk(handler.type))
            if any(isinstance(part, ast.Name) and part.id == error for part in caught):
                return True
            node = parent
        return False


def skill_mentions(module: PythonModule) -> Iterator[Mention]:
    for call in ast.walk(module.tree) if module.tree else ():
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        names = call.args[:1] if _camel_case(call.func.attr) == "executeSkill" else []
        if _camel_case(call.func.attr) == "executePrompt":
            names = [value for name, _, value in _options(module, call, 1) if name == "skillName"]
        for node in names:
            if (name := string_of(node)) is not None:
                span = inside_quotes(module, node)
                # Edits replace the span, which would break a name that is written in pieces.
                if module.lines.line(span.line)[span.column : span.end_column] == name:
                    yield Mention(name, module.path, span, "call")


def _method(holder: ast.ClassDef, name: str, decorators: Sequence[str] = ()) -> Function | None:
    methods = (it for it in holder.body if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef))
    return next((it for it in methods if it.name == name and decorators_of(it) == list(decorators)), None)


def _options(module: PythonModule, call: ast.Call, index: int) -> Iterator[tuple[str, Span, ast.expr]]:
    """Options are keywords, or a dict in the place where JavaScript has its object."""
    for keyword in call.keywords:
        if keyword.arg:
            line, column, *_ = module.span(keyword)
            yield _camel_case(keyword.arg), Span(line, column, line, column + len(keyword.arg)), keyword.value
    for table in call.args[index : index + 1]:
        for key, value in zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ():
            if key is not None and (name := string_of(key)) is not None:
                yield _camel_case(name), inside_quotes(module, key), value


def _camel_case(name: str) -> str:
    """Python skills may spell methods and options in snake case."""
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), name)
