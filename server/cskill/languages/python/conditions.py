"""What Python code tests of a value, and whether it refuses one that fails the test."""

import ast
from collections.abc import Sequence

from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.python.constants import (
    Function,
    inside_quotes,
    items_of,
    parameters_of,
    scope_of,
    string_of,
    values_of,
)
from cskill.languages.python.modules import PythonModule
from cskill.languages.steps import COMPLAINT, Absence, Comparison, Handle, Parameter, Text

_NEEDS_ITS_ARGUMENT = lazy_pattern(r"open|int|float|len|(pathlib\.)?Path|os\.[\w.]+")


class PythonConditions:
    def __init__(self, module: PythonModule) -> None:
        self._module = module
        self._parents = module.parents

    def texts(self, handle: ast.expr) -> Sequence[Text | Parameter] | None:
        found: list[Text | Parameter] = []
        values = values_of(self._module, handle)
        for node in values or ():
            function = scope_of(self._module, node)
            declared = parameters_of(self._module, function) if isinstance(function, Function) else []
            if isinstance(node, ast.arg) and node in declared:
                found.append(Parameter(function, declared.index(node)))
            elif text := self._text(node):
                found.append(text)
        return found if values is not None and len(found) == len(values) else None

    def absence(self, handle: Handle) -> Absence | None:
        if (
            isinstance(handle, ast.Call)
            and isinstance(handle.func, ast.Attribute)
            and handle.func.attr in ("get", "pop", "setdefault")
        ):
            found = self._absence_around(handle)
            if handle.args[1:] and _default(handle.args[1]) == "replaced":
                return "replaced"
            return found if found in ("refused", "replaced") else "allowed"
        if isinstance(handle, ast.Subscript) and self._absence_around(handle) != "refused":
            return "breaks"
        return self._absence_around(handle) if isinstance(handle, ast.expr) else None

    def _absence_around(self, node: ast.expr) -> Absence | None:
        test, outcome = node, False
        match parent := self._parents.get(node):
            case ast.Attribute() | ast.FormattedValue() | ast.BinOp():
                return "breaks"
            case ast.Call(func=ast.Name(id="isinstance")):
                test = parent
            case ast.Call(func=callee, args=[first, *_]) if first is node:
                return "breaks" if _NEEDS_ITS_ARGUMENT.fullmatch(ast.unparse(callee)) else None
            case ast.IfExp(test=condition, body=body, orelse=other) if condition is not node:
                return _default(other if body is node else body)
            case ast.BoolOp(op=ast.Or(), values=values) if not self._is_condition(parent):
                return _default(next(it for it in reversed(values) if it is not node))
            case ast.Compare(ops=[sign], comparators=[other]):
                is_none = isinstance(other, ast.Constant) and other.value is None
                test, outcome = parent, is_none == isinstance(sign, ast.Is | ast.Eq | ast.In)
            case _ if not self._is_condition(node):
                return None
        return "refused" if self._is_refused(test, outcome, None) else "allowed"

    def comparison(self, handle: Handle) -> Comparison | None:
        module = self._module
        match parent := self._parents.get(handle) if isinstance(handle, ast.expr) else None:
            case ast.Match(cases=cases):
                labels = [
                    it.value
                    for case in cases
                    for it in ast.walk(case.pattern)
                    if isinstance(it, ast.MatchValue)
                ]
                is_last_open = isinstance(cases[-1].pattern, ast.MatchAs) and cases[-1].guard is None
                return self._compared(labels, is_last_open and _refuses(cases[-1].body))
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as sign], comparators=[held]) if (
                left is handle
            ):
                refuses = self._is_refused(parent, isinstance(sign, ast.NotIn), handle)
                return self._compared(items_of(module, held), refuses)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as sign], comparators=[right]):
                refuses = self._is_refused(parent, isinstance(sign, ast.NotEq), handle)
                return self._compared(values_of(module, right if left is handle else left), refuses)
            case ast.Subscript(value=table, slice=key, ctx=ast.Load()) if key is handle:
                return self._compared(items_of(module, table), True)
            case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *default]) if key is handle:
                return self._compared(items_of(module, table), not default and self._must_be_there(parent))
            case ast.Call(func=callee) if ast.unparse(callee) != "isinstance" and self._is_condition(parent):
                return Comparison(None)
        return None

    def case(self, handle: Handle) -> str | None:
        node, case = handle if isinstance(handle, ast.AST) else handle.given_by, ""
        while (parent := self._parents.get(node)) is not None:
            if any(map(_may_leave, self._beside(node)[0])):
                return None
            match parent:
                case _ if isinstance(parent, Function):
                    # Nothing tells when an inner function is called.
                    return None if isinstance(scope_of(self._module, parent), Function) else case
                case ast.If(test=test, body=body) if test is not node:
                    label = _label(test)
                    if label is None and (node in body or not _refuses(body)):
                        return None
                    case = case or (label if label and node in body else "")
                case ast.match_case(pattern=pattern):
                    case = case or next(filter(None, map(string_of, ast.walk(pattern))), "")
                case ast.IfExp(test=first) | ast.BoolOp(op=ast.And(), values=[first, *_]) if (
                    first is not node
                ):
                    return None
                case ast.Try(handlers=handlers) if node in handlers or not all(
                    _refuses(it.body) for it in handlers
                ):
                    return None
                case ast.With(items=items) if any("suppress" in ast.unparse(it) for it in items):
                    return None
                case ast.ListComp(generators=loops) | ast.DictComp(generators=loops) if loops[0].ifs:
                    return None
            node = parent
        return case

    def is_not_json(self, handle: Handle) -> bool:
        node = handle
        while (parent := self._parents.get(node)) is not None:
            is_other_way = isinstance(parent, ast.If) and node in parent.orelse
            if isinstance(parent, ast.Try | ast.If) and (is_other_way or isinstance(node, ast.ExceptHandler)):
                return any("json.loads" in ast.unparse(statement) for statement in parent.body)
            node = parent
        return False

    def _text(self, node: ast.AST) -> Text | None:
        if isinstance(node, ast.Constant) and type(node.value) in (str, int):
            return Text(str(node.value), inside_quotes(self._module, node))
        return None

    def _compared(self, nodes: Sequence[ast.AST] | None, refuses_others: bool) -> Comparison:
        return Comparison.of([self._text(node) for node in nodes or ()], refuses_others)

    def _must_be_there(self, result: ast.expr) -> bool:
        """Whether the next statement refuses a variable that was given nothing."""
        match statement := self._parents.get(result):
            case ast.Assign(targets=[ast.Name(id=name)]):
                later = (it for following in self._beside(statement)[1][:1] for it in ast.walk(following))
                return any(
                    isinstance(it, ast.Name) and it.id == name and self.absence(it) == "refused"
                    for it in later
                )
        return False

    def _beside(self, node: ast.AST) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """The statements of its block before it, and those after it."""
        for name in ("body", "orelse") if isinstance(node, ast.stmt) else ():
            if node in (block := getattr(self._parents.get(node), name, [])):
                return block[: block.index(node)], block[block.index(node) + 1 :]
        return [], []

    def _is_condition(self, node: ast.AST) -> bool:
        while isinstance(parent := self._parents.get(node), ast.BoolOp | ast.UnaryOp):
            node = parent
        return getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())

    def _is_refused(self, test: ast.AST, outcome: bool, subject: ast.expr | None) -> bool:
        """Whether a test with this outcome leads to a refusal. Tests of `subject` may stand beside it."""
        while isinstance(parent := self._parents.get(test), ast.BoolOp | ast.UnaryOp):
            if isinstance(parent, ast.UnaryOp):
                outcome = not outcome
            elif outcome != isinstance(parent.op, ast.Or):
                others = (getattr(it, "left", it) for it in parent.values if it is not test)
                if subject is None or any(ast.dump(it) != ast.dump(subject) for it in others):
                    return False
            test = parent
        if isinstance(parent, ast.Assert):
            return not outcome
        return isinstance(parent, ast.If) and (
            _refuses(parent.body) if outcome else self._rest_refuses(parent)
        )

    def _rest_refuses(self, choice: ast.If) -> bool:
        """Whether a chain of `if`s on a value ends in a refusal."""
        while choice.orelse or isinstance(choice.body[-1], ast.Return):
            whole: ast.AST = choice
            while getattr(self._parents[whole], "orelse", None) == [whole]:
                whole = self._parents[whole]
            rest = choice.orelse or self._beside(whole)[1][:1]
            if not (rest and isinstance(rest[0], ast.If) and _label(rest[0].test)):
                return _refuses(rest)
            choice = rest[0]
        return False


def _default(other: ast.expr) -> Absence:
    return "allowed" if isinstance(other, ast.Constant) and other.value in (None, "") else "replaced"


def _refuses(branch: Sequence[ast.stmt]) -> bool:
    if not branch or any(isinstance(it, ast.If | ast.Try) for it in branch):
        return False
    says_so = isinstance(branch[-1], ast.Return) and bool(COMPLAINT.search(ast.unparse(branch[-1])))
    return says_so or isinstance(branch[-1], ast.Raise)


def _label(test: ast.expr) -> str | None:
    """The `add` in `operation == "add"`, or the first of several."""
    match test:
        case ast.BoolOp(op=ast.Or(), values=[first, *_]):
            return _label(first)
        case ast.Compare(ops=[ast.Eq()], comparators=[value]):
            return string_of(value)
        case ast.Compare(
            ops=[ast.In()], comparators=[ast.Tuple(elts=[value, *_]) | ast.List(elts=[value, *_])]
        ):
            return string_of(value)
    return None


def _may_leave(statement: ast.stmt) -> bool:
    """With a result, and not for one case of a choice."""
    if not isinstance(statement, ast.If) or _label(statement.test) or _refuses(statement.body):
        return False
    return any(isinstance(it, ast.Return | ast.Continue) for it in ast.walk(statement))
