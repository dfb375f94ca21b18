"""Follows `args` through a Python action."""

import ast
import re
from collections.abc import Iterator

from cskill.python.modules import Module
from cskill.skill.loading import MEMBER_OWNERS, OPTION_ARGUMENTS, ActionFacts, Mention, Owner, Use
from cskill.text import Span

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_OPENING_QUOTE = re.compile(r"""[rRuU]?('{3}|"{3}|['"])""")


def action_facts(module: Module, function: _Function) -> ActionFacts:
    declared = [*function.args.posonlyargs, *function.args.args]
    required = declared[: len(declared) - len(function.args.defaults)]
    tracker = _Tracker(module, function)
    if declared:
        tracker.bind(declared[0].arg, 0, "args", "")
    return ActionFacts(
        module.path,
        module.name_span(function, function.name),
        tuple(sorted(tracker.uses, key=lambda use: use.span)),
        tracker.passes_args_on,
        module.span(required[1]) if len(required) > 1 else None,
    )


def skill_mentions(module: Module) -> Iterator[Mention]:
    for call in ast.walk(module.tree) if module.tree else ():
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        names = call.args[:1] if _camel_case(call.func.attr) == "executeSkill" else []
        if _camel_case(call.func.attr) == "executePrompt":
            names = [value for name, _, value in _options(module, call, 1) if name == "skillName"]
        for node in names:
            if (name := _string(node)) is not None:
                span = _inside_quotes(module, node)
                # Edits replace the span, which would break a name that is written in pieces.
                if module.lines.line(span.line)[span.column : span.end_column] == name:
                    yield Mention(name, module.path, span, "call")


class _Tracker:
    def __init__(self, module: Module, function: _Function) -> None:
        self._module = module
        self._nodes = [node for statement in function.body for node in ast.walk(statement)]
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._bound: set[str] = set()
        self.uses: list[Use] = []
        self.passes_args_on = False

    def bind(self, name: str, assignments: int, owner: Owner, via: str) -> None:
        """Follow a variable, unless it is assigned more often than expected or shadowed."""
        named = [node for node in self._nodes if isinstance(node, ast.Name) and node.id == name]
        reads = [node for node in named if isinstance(node.ctx, ast.Load)]
        is_shadowed = any(isinstance(node, ast.arg) and node.arg == name for node in self._nodes)
        if len(named) - len(reads) != assignments or is_shadowed or name in self._bound:
            self.passes_args_on |= owner == "args"
            return
        self._bound.add(name)
        for node in reads:
            self._follow(node, owner, via)

    def _follow(self, node: ast.expr, owner: Owner, via: str) -> None:
        parent = self._parents.get(node)
        call = self._parents.get(parent) if parent else None
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
            self.bind(parent.targets[0].id, 1, owner, via)
        elif isinstance(parent, ast.Subscript) and parent.value is node and isinstance(parent.ctx, ast.Load):
            self._read_key(parent, parent.slice, owner, via)
        elif not isinstance(parent, ast.Attribute):
            self.passes_args_on |= owner == "args"
        elif owner in ("agent", "llm"):
            _, _, line, end = self._module.span(parent)
            self._read(
                parent, _camel_case(parent.attr), Span(line, end - len(parent.attr), line, end), owner, via
            )
        elif parent.attr == "get" and isinstance(call, ast.Call) and call.args:
            self._read_key(call, call.args[0], owner, via)
        else:
            self.passes_args_on |= owner == "args"

    def _read_key(self, node: ast.expr, key: ast.expr, owner: Owner, via: str) -> None:
        if (name := _string(key)) is not None:
            self._read(node, name, _inside_quotes(self._module, key), owner, via)
        else:
            self.passes_args_on |= owner == "args"

    def _read(self, node: ast.expr, name: str, span: Span, owner: Owner, via: str) -> None:
        parent, path = self._parents.get(node), self._module.path
        called = isinstance(parent, ast.Call) and parent.func is node
        choices = parent.values if isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) else []
        has_alternative = any(other is not node and not isinstance(other, ast.Constant) for other in choices)
        self.uses.append(Use(owner, name, path, span, via, called, has_alternative))
        if isinstance(parent, ast.Call) and called and (owner, name) in OPTION_ARGUMENTS:
            option_owner, index = OPTION_ARGUMENTS[owner, name]
            for option, place, value in _options(self._module, parent, index):
                self.uses.append(
                    Use(option_owner, option, path, place, via, method=name, value=_string(value))
                )
        if member := MEMBER_OWNERS.get((owner, name)):
            self._follow(node, member, via or name)


def _options(module: Module, call: ast.Call, index: int) -> Iterator[tuple[str, Span, ast.expr]]:
    """Options are keywords, or a dict in the place where JavaScript has its object."""
    for keyword in call.keywords:
        if keyword.arg:
            line, column, *_ = module.span(keyword)
            yield _camel_case(keyword.arg), Span(line, column, line, column + len(keyword.arg)), keyword.value
    for table in call.args[index : index + 1]:
        for key, value in zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ():
            if key is not None and (name := _string(key)) is not None:
                yield _camel_case(name), _inside_quotes(module, key), value


def _camel_case(name: str) -> str:
    """Python skills may spell methods and options in snake case."""
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), name)


def _string(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _inside_quotes(module: Module, node: ast.expr) -> Span:
    span = module.span(node)
    opening = _OPENING_QUOTE.match(module.lines.line(span.line), span.column)
    if opening is None:
        return span
    return span._replace(column=opening.end(), end_column=span.end_column - len(opening[1]))
