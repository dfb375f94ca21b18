"""The constants in the calls that build a Python script's parser."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.languages.python.modules import PythonModule

_MOST_STEPS = 5000
_MOST_ALIASES = 6
_LONGEST = 5000
_CHANGES_A_COLLECTION = ("append", "extend", "insert", "add", "update", "setdefault")
_ASKS_FOR_ANY_WORD = lazy_pattern(r"len\(sys\.argv\) (([=!<]=|>) 1|(<|>=) 2)")
NUMBERS: dict[str, type[int] | type[float]] = {"int": int, "float": float}


class Unknown:
    """Stands for a value that the source does not tell."""


class Constants:
    def __init__(self, module: PythonModule) -> None:
        self.module = module
        self.nodes = list(module.parents)
        self.variables: Mapping[str, object] = {}
        """What parameters and the variables of loops hold, for a reader that follows the code."""
        self._steps = 0

    def value(self, node: ast.expr | None, default: object = None) -> object:
        self._steps = 0
        value = default if node is None else self._value(node)
        # Functions that hand on a doubled value could fill the memory.
        return Unknown if isinstance(value, str | list) and len(value) > _LONGEST else value

    def _value(self, node: ast.expr | None) -> object:
        self._steps += 1
        if isinstance(node, ast.Name) and self.variables.get(node.id, Unknown) is not Unknown:
            return Unknown if node.id in self._added_to else self.variables[node.id]
        match self.resolved(node) if self._steps < _MOST_STEPS else None:
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as size)):
                return -size
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [it for item in items for it in self._spread(item)]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                one, other = self._value(left), self._value(right)
                if type(one) is type(other) and isinstance(one, int | list):
                    return one + other  # type: ignore[operator]
            case ast.ListComp(elt=ast.Attribute(value=ast.Name(), attr="value"), generators=[loop]) if (
                not loop.ifs
            ):
                members = self.members(loop.iter)
                return list(map(self._value, members)) if members else Unknown
            case ast.Dict(keys=keys, values=values):
                names = list(map(self._value, keys))
                if all(isinstance(name, str | int) for name in names):
                    return dict(zip(names, map(self._value, values), strict=True))
            case ast.JoinedStr(values=parts):
                texts = list(map(self._value, parts))
                if all(isinstance(text, str) for text in texts):
                    return "".join(map(str, texts))
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return self._value(inner)
            case ast.Call(func=ast.Name(id="dict"), args=[], keywords=given) if all(it.arg for it in given):
                return {it.arg: self._value(it.value) for it in given}
            case ast.Call(func=ast.Name(id="range"), args=[_] | [_, _] | [_, _, _] as ends):
                numbers = [number for end in ends if isinstance(number := self._value(end), int)]
                return range(*numbers) if len(numbers) == len(ends) and 0 not in numbers[2:] else Unknown
            case (
                ast.Call(func=ast.Name(id="list" | "tuple" | "sorted" | "set" | "frozenset"), args=[inner])
                | ast.Call(func=ast.Attribute(value=inner, attr="keys"), args=[])
            ):
                held = self._value(inner)
                return (
                    list(held)
                    if isinstance(held, dict)
                    else held
                    if isinstance(held, list | range)
                    else Unknown
                )
            case ast.Call(func=ast.Attribute(value=inner, attr="items"), args=[]):
                if isinstance(held := self._value(inner), dict):
                    return list(map(list, held.items()))
        return Unknown

    def _spread(self, item: ast.expr) -> list[object]:
        if isinstance(item, ast.Starred) and isinstance(held := self._value(item.value), list | dict):
            return list(held)
        return [self._value(item)]

    def members(self, node: ast.expr | None) -> list[ast.expr] | None:
        """The values of one of the script's enumerations; none if it has methods, which may accept others."""
        match self.module.bindings.get(node.id) if isinstance(node, ast.Name) else None:
            case [ast.ClassDef(bases=bases, body=body)] if any(
                self.origin(it).startswith("enum.") for it in bases
            ):
                is_plain = all(isinstance(it, ast.Assign | ast.AnnAssign | ast.Expr) for it in body)
                given = (it.value for it in body if isinstance(it, ast.Assign | ast.AnnAssign))
                return list(filter(None, given)) if is_plain else []
        return None

    def truth(self, test: ast.expr) -> bool | None:
        """None if the source does not tell."""
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return None if (truth := self.truth(inner)) is None else not truth
            case ast.Compare(left=left, ops=[sign], comparators=[right]):
                one, other = self.value(left), self.value(right)
                is_negated = isinstance(sign, ast.IsNot | ast.NotEq | ast.NotIn)
                if isinstance(sign, ast.Is | ast.IsNot) and other is None and one is not Unknown:
                    return (one is None) != is_negated
                if isinstance(sign, ast.Eq | ast.NotEq) and isinstance(one, str) and isinstance(other, str):
                    return (one == other) != is_negated
                if (
                    isinstance(sign, ast.In | ast.NotIn)
                    and isinstance(one, str)
                    and (held := self.texts(right))
                ):
                    return (one in held) != is_negated
        value = self.value(test)
        return bool(value) if value is None or isinstance(value, str | int) else None

    def text(self, node: ast.expr | None) -> str:
        value = self.value(node)
        return " ".join(value.split()) if isinstance(value, str) else ""

    def texts(self, node: ast.expr | None) -> tuple[str, ...] | None:
        values = self.value(node)
        if isinstance(values, list | dict) and all(type(value) in (str, int) for value in values):
            return tuple(map(str, values))
        return None

    def resolved(self, node: ast.expr | None) -> ast.expr | None:
        """For a variable that is assigned once, what it is given."""
        for _ in range(_MOST_ALIASES):
            if not (isinstance(node, ast.Name) and node.id in self._assigned_once):
                break
            node = self._assigned_once[node.id]
        return node

    def origin(self, node: ast.expr | None) -> str:
        """`click.option` for that or a call of it, however it was imported. Empty for the script's own."""
        node = self.resolved(node)
        node = self.resolved(node.func) if isinstance(node, ast.Call) else node
        members: list[str] = []
        while isinstance(node, ast.Attribute):
            members, node = [node.attr, *members], node.value
        if not isinstance(node, ast.Name):
            return ""
        start = self._imported.get(node.id, "" if node.id in self.module.bindings else node.id)
        return start and ".".join([start, *members]).removeprefix("rich_").replace("_extensions.", ".")

    def uses(self, name: str) -> list[ast.Name]:
        """Where a global variable is read."""

        def scopes(node: ast.AST) -> list[ast.AST]:
            return [it for it in self.module.above(node) if isinstance(it, ast.FunctionDef | ast.Lambda)]

        spelled = self.module.names.get(name, [])
        reads = [it for it in spelled if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)]
        hiding = {scope for it in set(spelled).difference(reads) for scope in scopes(it)[:1]}
        decorators = {
            part for it in hiding for head in getattr(it, "decorator_list", ()) for part in ast.walk(head)
        }
        return [it for it in reads if it in decorators or hiding.isdisjoint(scopes(it))]

    def is_caught(self, call: ast.Call) -> bool:
        """Whether the script goes on after the parser's refusal."""
        handlers = [it for above in self.module.above(call) for it in getattr(above, "handlers", ())]
        catching = [it for it in handlers if it.type is None or "BaseException" in ast.unparse(it.type)]
        # One that names the exit is there for it, wherever it stands.
        for use in self.module.names.get("SystemExit", ()):
            match next(it for it in self.module.above(use) if isinstance(it, ast.stmt | ast.ExceptHandler)):
                case ast.ExceptHandler() as handler:
                    catching.append(handler)
                case ast.With():
                    return True
        return any(not re.match(r"raise|return|(sys\.)?exit", ast.unparse(it.body[-1])) for it in catching)

    def place_in(self, node: ast.expr, name: str) -> Span | None:
        """Where a string literal spells the name."""
        line, column, end_line, end_column = self.module.span(node)
        start = self.module.lines.line(line).find(name, column, end_column)
        return Span(line, start, line, start + len(name)) if start >= 0 and line == end_line else None

    def end_of(self, node: ast.expr) -> Span:
        return Span(*self.module.span(node)[2:] * 2)

    @cached_property
    def all_arguments(self) -> set[ast.AST]:
        """Each `sys.argv[1:]`."""
        return {above for above, form in self._uses_of_argv if form == "sys.argv[1:]"}

    @cached_property
    def reads_argv_itself(self) -> bool:
        """Other than to ask if there are any arguments, or to take them all."""
        return any(isinstance(it, ast.alias) and it.name == "argv" for it in self.nodes) or any(
            form not in ("sys.argv[0]", "sys.argv[1:]") and not _ASKS_FOR_ANY_WORD.fullmatch(form)
            for _, form in self._uses_of_argv
        )

    @property
    def counts_argv(self) -> bool:
        return any(form.startswith("len") for _, form in self._uses_of_argv)

    @cached_property
    def _uses_of_argv(self) -> list[tuple[ast.AST, str]]:
        parents = self.module.parents
        found = (parents[it] for it in self.nodes if isinstance(it, ast.Attribute) and it.attr == "argv")
        whole = (parents[it] if isinstance(it, ast.Call) else it for it in found)
        return [
            (it, "" if isinstance(getattr(it, "ctx", None), ast.Store | ast.Del) else ast.unparse(it))
            for it in whole
        ]

    @cached_property
    def _imported(self) -> dict[str, str]:
        """A name with two meanings has none."""
        pairs = set[tuple[str, str]]()
        for node in (it for it in self.nodes if isinstance(it, ast.stmt)):
            if isinstance(node, ast.Import):
                tops = ((it, it.name.partition(".")[0]) for it in node.names)
                pairs |= {(it.asname, it.name) if it.asname else (top, top) for it, top in tops}
            elif isinstance(node, ast.ImportFrom):
                source = "." * node.level + (node.module or "")
                pairs |= {
                    (it.asname or it.name, f"{source}.{it.name}".replace("_extensions.", "."))
                    for it in node.names
                }
            elif isinstance(node, ast.ClassDef | ast.FunctionDef) and node in self.module.bindings.get(
                node.name, ()
            ):
                pairs.add((node.name, ""))
        meanings = Counter(name for name, _ in pairs)
        return {name: meaning if meanings[name] == 1 else "" for name, meaning in pairs}

    @cached_property
    def _added_to(self) -> set[str]:
        found = set()
        for node in (it for it in self.nodes if type(it) in (ast.Subscript, ast.Attribute)):
            match node:
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                    found.add(name)
                case ast.Attribute(value=ast.Name(id=name), attr=method) if method in _CHANGES_A_COLLECTION:
                    found.add(name)
        return found | {other for name in found for other in self._handed_to(name)}

    def _handed_to(self, name: str) -> Iterator[str]:
        """The variables whose collection this variable or parameter may hold."""
        for spelled in self.module.names.get(name, ()):
            given: list[ast.expr] = []
            match above := self.module.parents[spelled]:
                case ast.Assign(value=value):
                    given = [value]
                case ast.arguments():
                    function = getattr(self.module.parents[above], "name", "")
                    calls = (self.module.parents[it] for it in self.module.names.get(function, ()))
                    given = [
                        it
                        for call in calls
                        if isinstance(call, ast.Call)
                        for it in (*call.args, *keywords(call).values())
                    ]
            yield from (it.id for it in given if isinstance(it, ast.Name))

    @cached_property
    def _assigned_once(self) -> dict[str, ast.expr]:
        values = {}
        for name, spelled in self.module.names.items():
            given = [it for it in spelled if not isinstance(getattr(it, "ctx", None), ast.Load)]
            if len(given) == 1 and name not in self._added_to and name not in self._imported:
                match self.module.parents[given[0]]:
                    case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                        values[name] = value
        return values


def keywords(call: ast.expr | None) -> dict[str | None, ast.expr]:
    """The key of `**more` is None."""
    return {keyword.arg: keyword.value for keyword in call.keywords} if isinstance(call, ast.Call) else {}


def last_name(node: ast.AST | None) -> str:
    """`option` for `option`, `click.option` and `click.option(…)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
