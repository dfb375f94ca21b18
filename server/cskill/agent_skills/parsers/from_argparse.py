"""Follows a script from its top, through its own functions, to see how it builds its `ArgumentParser`."""

import ast
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cskill.agent_skills.parsers.argparse_calls import may_exclude, new_parameter, new_signature
from cskill.agent_skills.parsers.python_values import Constants, Unknown, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature

_HARMLESS = (
    *("error", "exit", "print_help", "print_usage", "format_help", "format_usage", "get_default"),
    *("prog", "description", "epilog", "usage", "formatter_class", "completer", "help"),
)
_BUILDS = ("add_argument", "add_parser", "add_subparsers")
_BRANCHES = (
    *(ast.For, ast.While, ast.match_case, ast.ExceptHandler, ast.Try, ast.BoolOp, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
_MOST_RUNS = 500
"""Of the bodies of functions and loops."""


class _Handle(NamedTuple):
    """A parser or a part of one: a group, an argument or its set of sub-commands."""

    signature: Signature
    group: tuple[list[Parameter], list[Parameter]] | None = None
    """For an exclusive group: its members, and those of them that surely shut out the others."""
    is_commands: bool = False


Scope = ChainMap[str, object]
Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_argparse(constants: Constants) -> Signature | None:
    reader = _Reader(constants)
    try:
        return reader.read()
    finally:
        constants.variables = {}


class _Reader:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants
        self._functions: dict[str, tuple[Function, Scope]] = {}
        self._idle: set[Function] = set()
        """Those that were seen to have nothing to do with a parser."""
        self._touches = 0
        self._runs = 0
        self._running: list[Function] = []
        self._conditions: tuple[object, ...] = ()
        """One token for each condition on which the present line depends."""
        self._born: dict[Signature, tuple[object, ...]] = {}
        self._words = _Handle(Signature())
        """The command line. It is known for as long as only the parser looks at it."""
        self._parsed: set[Signature] = set()
        self._followed: set[ast.AST] = set()

    def read(self) -> Signature | None:
        constants = self._constants
        assert constants.module.tree is not None
        self._run(constants.module.tree.body, ChainMap({"__name__": "__main__"}))
        if len(self._parsed) != 1:
            return None
        [root] = self._parsed
        builds = {it for it in constants.nodes if isinstance(it, ast.Call) and last_name(it) in _BUILDS}
        root.is_known &= builds | constants.all_arguments <= self._followed
        root.is_known &= self._words.signature.is_known and self._runs <= _MOST_RUNS
        return root

    def _run(self, body: Iterable[ast.AST], scope: Scope) -> None:
        for statement in body:
            self._evaluate(statement, scope)

    @contextmanager
    def _on_a_condition(self) -> Iterator[None]:
        token, depth = object(), len(self._conditions)
        self._conditions += (token,)
        yield
        # After a `return` or a `break` inside, the rest of the function depends on the condition too.
        self._conditions = self._conditions[:depth] + self._conditions[depth + 1 :]

    def _evaluate(self, node: ast.AST, scope: Scope) -> _Handle | None:
        self._constants.variables = scope
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                if isinstance(held := scope.get(name), _Handle):
                    self._touches += 1
                    return held
            case ast.Name(id=name):
                scope[name] = Unknown
            case ast.Constant() | ast.expr_context() | ast.ClassDef():
                pass
            case ast.Call():
                return self._call(node, scope)
            case ast.Expr(value=value) | ast.Await(value=value):
                return self._evaluate(value, scope)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self._functions[name] = node, scope
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                handle = self._evaluate(value, scope)
                is_new = handle and self._born.get(handle.signature) == self._conditions
                # Under a condition, the variable may as well keep what it held.
                if handle and not is_new and scope.maps[0].get(name) not in (None, handle):
                    self._escapes(self._words)
                scope[name] = handle or Unknown
            case ast.Assign(
                targets=[ast.Attribute(value=ast.Name(id=name), attr="required")], value=value
            ) if isinstance(held := scope.get(name), _Handle) and held.is_commands:
                held.signature.needs_command = self._is_certain(held) and self._constants.value(value) is True
            case ast.Attribute(value=owner, attr=name, ctx=use) if name in _HARMLESS and (
                isinstance(use, ast.Load) or name not in ("error", "exit")
            ):
                self._evaluate(owner, scope)
            case ast.Return(value=ast.expr() as value):
                handle = self._evaluate(value, scope)
                if handle and scope.maps[0].setdefault("return", handle) != handle:
                    self._escapes(self._words)
                self._conditions += (object(),)
            case ast.Return() | ast.Break() | ast.Continue():
                self._conditions += (object(),)
            case ast.If() | ast.IfExp():
                return self._choose(node, scope)
            case ast.BoolOp(op=ast.Or(), values=[ast.Name(id=name), other]) if (
                other in self._constants.all_arguments and scope.get(name, Unknown) in (None, self._words)
            ):
                return self._evaluate(other, scope)
            case ast.For(orelse=[]) if (items := self._items(node)) is not None:
                for item in items:
                    self._runs += 1
                    self._bind(node.target, item, scope)
                    self._run(node.body if self._runs <= _MOST_RUNS else (), scope)
            case _ if node in self._constants.all_arguments:
                self._followed.add(node)
                return self._words
            case _ if isinstance(node, _BRANCHES):
                with self._on_a_condition():
                    self._lose_sight(ast.iter_child_nodes(node), scope)
            case _:
                self._lose_sight(ast.iter_child_nodes(node), scope)
        return None

    def _lose_sight(self, nodes: Iterable[ast.AST], scope: Scope) -> None:
        for node in nodes:
            if (handle := self._evaluate(node, scope)) and not isinstance(node, ast.stmt):
                self._escapes(handle)

    def _escapes(self, handle: _Handle) -> None:
        """What is done with it from here on cannot be seen."""
        handle.signature.is_known = False

    def _choose(self, node: ast.If | ast.IfExp, scope: Scope) -> _Handle | None:
        ways: list[list[ast.stmt] | list[ast.expr]] = (
            [node.body, node.orelse] if isinstance(node, ast.If) else [[node.body], [node.orelse]]
        )
        if (truth := self._constants.truth(node.test)) is None:
            self._lose_sight([node.test], scope)
            for way in ways:
                with self._on_a_condition():
                    self._lose_sight(way, scope)
            return None
        self._skip(ways[truth])
        results = [self._evaluate(it, scope) for it in ways[not truth]]
        return results[0] if isinstance(node, ast.IfExp) else None

    def _skip(self, nodes: Iterable[ast.AST]) -> None:
        skipped = [it for node in nodes for it in ast.walk(node)]
        self._followed.update(skipped)
        self._touches += any(
            it in self._functions or it in (*_BUILDS, "parse_args") for it in map(last_name, skipped)
        )

    def _items(self, loop: ast.For) -> list[object] | None:
        """Only for a loop that may build a parser."""
        items = self._constants.value(loop.iter)
        if not isinstance(items, list | dict) or not items or not self._born or self._parsed:
            return None
        return list(items)

    def _bind(self, target: ast.expr, value: object, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope[target.id] = value
        elif isinstance(target, ast.Tuple) and isinstance(value, list) and len(value) == len(target.elts):
            for inner, item in zip(target.elts, value, strict=True):
                self._bind(inner, item, scope)
        else:
            self._evaluate(target, scope)

    def _call(self, call: ast.Call, scope: Scope) -> _Handle | None:
        name = last_name(call)
        if self._constants.origin(call) == "argparse.ArgumentParser":
            return self._new_parser(call, scope)
        owner = self._evaluate(call.func.value, scope) if isinstance(call.func, ast.Attribute) else None
        if owner and owner is not self._words:
            self._followed.add(call)
            return self._method(owner, name, call, scope)
        if isinstance(call.func, ast.Name) and name in self._functions:
            return self._enter(call, *self._functions[name], scope)
        if name == "list" and len(call.args) == 1:
            return self._evaluate(call.args[0], scope)
        if owner or name in _BUILDS:
            self._escapes(self._words)
        self._lose_sight((*call.args, *call.keywords), scope)
        return None

    def _enter(self, call: ast.Call, function: Function, around: Scope, caller: Scope) -> _Handle | None:
        declared, before = function.args, self._touches
        ordered = [it.arg for it in (*declared.posonlyargs, *declared.args)]
        named = [it.arg for it in declared.kwonlyargs]
        written = [*zip(ordered, call.args, strict=False), *keywords(call).items()]
        given = {name: self._argument(node, caller) for name, node in written if name in (*ordered, *named)}
        if len(given) < len(call.args) + len(call.keywords) or any(
            isinstance(it, ast.Starred) for it in call.args
        ):
            self._lose_sight((*call.args, *call.keywords), caller)
            given = dict.fromkeys((*ordered, *named), Unknown)
        is_handed = self._touches > before or self._words in given.values()
        if function in self._running or (function in self._idle and not is_handed):
            return None
        self._runs += 1
        scope = around.new_child(dict.fromkeys((*ordered, *named), Unknown))
        defaults = (
            *zip(ordered[::-1], declared.defaults[::-1], strict=False),
            *zip(named, declared.kw_defaults, strict=True),
        )
        scope.update({name: self._argument(node, around) for name, node in defaults if node})
        scope.update({name: value for name, value in given.items() if name})
        conditions = self._conditions
        self._running.append(function)
        self._run(function.body if self._runs <= _MOST_RUNS else (), scope)
        self._running.pop()
        self._conditions = conditions
        self._idle.update([function] if self._touches == before else [])
        result = scope.maps[0].get("return")
        return result if isinstance(result, _Handle) else None

    def _argument(self, node: ast.expr, scope: Scope) -> object:
        handle = self._evaluate(node, scope)
        self._constants.variables = scope
        return handle or self._constants.value(node)

    def _new_parser(self, call: ast.Call, scope: Scope) -> _Handle:
        written = self._constants.resolved(keywords(call).get("parents"))
        nodes = written.elts if isinstance(written, ast.List | ast.Tuple) else [written] if written else []
        parents = [self._evaluate(node, scope) for node in nodes]
        self._constants.variables = scope
        signature = new_signature(self._constants, call, [it and it.signature for it in parents])
        self._born[signature] = self._conditions
        self._touches += 1
        return _Handle(signature)

    def _is_certain(self, owner: _Handle) -> bool:
        """Whether the present line runs whenever the parser is made."""
        born = self._born[owner.signature]
        if not set(born) <= set(self._conditions):
            self._escapes(self._words)  # On another path, the variable holds another parser.
        return born == self._conditions

    def _method(self, owner: _Handle, name: str, call: ast.Call, scope: Scope) -> _Handle | None:
        self._constants.variables = scope
        signature, given, is_certain = owner.signature, keywords(call), self._is_certain(owner)
        is_required = is_certain and self._constants.value(given.get("required")) is True
        if name == "add_argument":
            self._add_argument(owner, call, is_certain)
            return _Handle(signature)
        if name == "add_argument_group" and owner.group is None:
            return owner
        if name == "add_mutually_exclusive_group" and owner.group is None:
            members, rivals = list[Parameter](), list[Parameter]()
            signature.one_of += [members] if is_required else []
            signature.exclusive.append(rivals)
            return _Handle(signature, (members, rivals))
        if name == "add_subparsers":
            signature.needs_command = is_required
            signature.is_known &= given.keys().isdisjoint((None, "parser_class", "action"))
            return _Handle(signature, is_commands=True)
        if name == "add_parser":
            return self._add_command(signature, call, scope)
        if name.startswith("parse_"):
            self._parsed.add(signature)
            signature.takes_no_words |= not is_certain
            words = next(iter([*call.args, *given.values()]), None) if "namespace" not in given else call.func
            are_real = words is None or self._argument(words, scope) in (None, self._words)
            signature.is_known &= are_real and "known" not in name and not self._constants.is_caught(call)
        elif name not in (*_HARMLESS, "set_defaults"):
            self._escapes(owner)
        return None

    def _add_command(self, parent: Signature, call: ast.Call, scope: Scope) -> _Handle:
        command, aliases = self._new_parser(call, scope), keywords(call).get("aliases")
        name = self._constants.value(call.args[0] if call.args else keywords(call).get("name"))
        others = self._constants.texts(aliases) if aliases else ()
        is_named = isinstance(name, str) and others is not None
        parent.add_command((str(name), *(others or ())) if is_named else None, command.signature)
        return command

    def _add_argument(self, owner: _Handle, call: ast.Call, is_certain: bool) -> None:
        signature, parameter = owner.signature, new_parameter(self._constants, call)
        if parameter and not parameter.names:
            signature.is_known &= is_certain and not signature.commands
            if self._constants.origin(keywords(call).get("nargs")) == "argparse.REMAINDER":
                signature.passes_on_the_rest = True
                return
        signature.add(parameter)
        if parameter:
            parameter.is_certain = is_certain
            parameter.is_required &= is_certain
        if parameter and owner.group is not None:
            owner.group[0].append(parameter)
            owner.group[1].extend([parameter] if may_exclude(self._constants, call, parameter) else [])
