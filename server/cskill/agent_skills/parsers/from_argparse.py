"""Follows a script from its top, through its own functions, to see how it builds its `ArgumentParser`."""

import ast
from typing import NamedTuple

from cskill.agent_skills.parsers.python_values import Constants, Unknown, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature, help_option

_FLAGS = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_COUNTS: dict[str, tuple[int, int | None]] = {"None": (1, 1), "?": (0, 1), "*": (0, None), "+": (1, None)}
_HARMLESS = (
    "error",
    "exit",
    "print_help",
    "print_usage",
    "format_help",
    "format_usage",
    "set_defaults",
    "get_default",
)
_BUILDS = ("add_argument", "add_parser", "add_subparsers")
_BRANCHES = (ast.If, ast.For, ast.While, ast.Match, ast.IfExp, ast.comprehension)
_MOST_CALLS = 500


class _Handle(NamedTuple):
    """A parser, one of its groups, or its set of sub-commands."""

    signature: Signature
    group: list[Parameter] | None = None


Scope = dict[str, _Handle | None]


def read_argparse(constants: Constants) -> Signature | None:
    reader = _Reader(constants)
    assert constants.module.tree is not None
    reader.run(constants.module.tree.body, reader.globals)
    if len(reader.parsed) != 1:
        return None
    unseen = (it for it in constants.nodes if isinstance(it, ast.Call) and it not in reader.followed)
    if reader.calls > _MOST_CALLS or any(last_name(call) in _BUILDS for call in unseen):
        for signature in reader.signatures:
            signature.is_known = False
    return reader.parsed[0]


class _Reader:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants
        self._functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self._results: dict[str, _Handle | None] = {}
        self._running: list[str] = []
        self._branches = 0
        self._born: dict[Signature, int] = {}
        """How many conditions were open when each parser was made."""
        self.globals: Scope = {}
        self.parsed: list[Signature] = []
        self.followed: set[ast.Call] = set()
        self.calls = 0

    @property
    def signatures(self) -> list[Signature]:
        return list(self._born)

    def run(self, body: list[ast.stmt], scope: Scope) -> None:
        for statement in body:
            self._evaluate(statement, scope)

    def _evaluate(self, node: ast.AST, scope: Scope) -> _Handle | None:
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self._functions[name] = node
            case ast.ClassDef() | ast.Constant():
                pass
            case ast.Name(id=name):
                return scope.get(name, self.globals.get(name))
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                scope[name] = self._evaluate(value, scope)
            case ast.Assign(targets=[ast.Attribute(attr="required" | "epilog" | "description")]):
                pass
            case ast.Return(value=ast.expr() as value):
                scope["return"] = self._evaluate(value, scope) or scope.get("return")
            case ast.Expr(value=value) | ast.Await(value=value):
                return self._evaluate(value, scope)
            case ast.Call():
                return self._call(node, scope)
            case _:
                self._branches += (is_branch := isinstance(node, _BRANCHES))
                for child in ast.iter_child_nodes(node):
                    if (handle := self._evaluate(child, scope)) and not isinstance(child, ast.stmt):
                        self._escapes(handle, node)
                self._branches -= is_branch
        return None

    def _escapes(self, handle: _Handle, into: ast.AST) -> None:
        """What is done with it from here on cannot be seen."""
        if not (isinstance(into, ast.Attribute) and into.attr in ("prog", "description", *_HARMLESS)):
            for signature in (handle.signature, *handle.signature.commands.values()):
                signature.is_known = False

    def _call(self, call: ast.Call, scope: Scope) -> _Handle | None:
        name = last_name(call)
        if name == "ArgumentParser":
            return self._new_parser(call, scope)
        owner = self._evaluate(call.func.value, scope) if isinstance(call.func, ast.Attribute) else None
        if owner:
            self.followed.add(call)
            return self._method(owner, name, call, scope)
        handles = [self._evaluate(argument, scope) for argument in call.args]
        named = {keyword.arg: self._evaluate(keyword.value, scope) for keyword in call.keywords}
        if isinstance(call.func, ast.Name) and name in self._functions and name not in self._running:
            return self._enter(name, handles, named, scope)
        for handle in filter(None, (*handles, *named.values())):
            self._escapes(handle, call)
        return None

    def _enter(
        self, name: str, handles: list[_Handle | None], named: dict[str | None, _Handle | None], outer: Scope
    ) -> _Handle | None:
        function = self._functions[name]
        if name in self._results and not any((*handles, *named.values())):
            return self._results[name]
        self.calls += 1
        if self.calls > _MOST_CALLS:
            return None
        scope: Scope = {**outer, "return": None}
        scope |= dict(zip((it.arg for it in function.args.args), handles, strict=False))
        scope |= {key: handle for key, handle in named.items() if key}
        self._running.append(name)
        self.run(function.body, scope)
        self._running.pop()
        self._results[name] = scope["return"]
        return scope["return"]

    def _new_parser(self, call: ast.Call, scope: Scope) -> _Handle:
        given, value = keywords(call), self._constants.value
        signature = Signature(takes_prefixes=value(given.get("allow_abbrev"), True) is not False)
        signature.span, signature.help = (
            self._constants.module.span(call),
            self._constants.text(given.get("help")),
        )
        signature.is_known = given.keys().isdisjoint(
            (None, "prefix_chars", "fromfile_prefix_chars", "exit_on_error")
        )
        self._born[signature] = self._branches
        if value(given.get("add_help"), True) is not False:
            signature.parameters.append(help_option("-h", "--help"))
        if parents := given.get("parents"):
            for node in parents.elts if isinstance(parents, ast.List | ast.Tuple) else [parents]:
                parent = self._evaluate(node, scope)
                signature.is_known &= (
                    parent is not None and parent.signature.is_known and not parent.signature.commands
                )
                signature.parameters += parent.signature.parameters if parent else []
                signature.passes_on_the_rest |= parent is not None and parent.signature.passes_on_the_rest
        return _Handle(signature)

    def _method(self, owner: _Handle, name: str, call: ast.Call, scope: Scope) -> _Handle | None:
        signature, given = owner.signature, keywords(call)
        is_certain = self._branches <= self._born[signature] and not self._constants.counts_argv
        is_required = is_certain and self._constants.value(given.get("required")) is True
        if name == "add_argument":
            self._add_argument(owner, call, is_certain)
        elif name == "add_argument_group":
            return owner
        elif name == "add_mutually_exclusive_group":
            group: list[Parameter] = []
            signature.one_of += [group] if is_required else []
            return _Handle(signature, group)
        elif name == "add_subparsers":
            signature.needs_command = is_required
            signature.is_known &= given.keys().isdisjoint((None, "parser_class", "action"))
            return _Handle(signature)
        elif name == "add_parser":
            return self._add_command(signature, call, scope)
        elif name.startswith("parse_"):
            self.parsed += [signature] if signature not in self.parsed else []
            if "known" in name or not self._are_the_real_arguments(
                next(iter([*call.args, *given.values()]), None)
            ):
                self._escapes(owner, call)
        elif name not in _HARMLESS:
            self._escapes(owner, call)
        return None

    def _are_the_real_arguments(self, node: ast.expr | None) -> bool:
        if not isinstance(node, ast.Name):
            return node is None or ast.unparse(node) in ("sys.argv[1:]", "None")
        names = (it for it in self._constants.nodes if isinstance(it, ast.Name) and it.id == node.id)
        return sum(1 for _ in names) == 1

    def _add_command(self, parent: Signature, call: ast.Call, scope: Scope) -> _Handle:
        command, aliases = self._new_parser(call, scope), keywords(call).get("aliases")
        name = self._constants.value(call.args[0] if call.args else keywords(call).get("name"))
        others = self._constants.texts(aliases) if aliases else ()
        if isinstance(name, str) and others is not None:
            parent.commands |= dict.fromkeys((name, *others), command.signature)
        else:
            parent.is_known = False
        return command

    def _add_argument(self, owner: _Handle, call: ast.Call, is_certain: bool) -> None:
        constants, given = self._constants, keywords(call)
        names = [constants.value(argument) for argument in call.args]
        action, nargs = constants.value(given.get("action"), "store"), constants.value(given.get("nargs"))
        is_switch = last_name(given.get("action")) == "BooleanOptionalAction"
        counts = (nargs, nargs) if isinstance(nargs, int) else _COUNTS.get(str(nargs))
        is_readable = names and all(isinstance(name, str) for name in names) and None not in given
        if is_readable and last_name(given.get("nargs")) == "REMAINDER" and not str(names[0]).startswith("-"):
            owner.signature.passes_on_the_rest = True
            return
        if not is_readable or counts is None or (action is Unknown and not is_switch):
            owner.signature.is_known = False
            return
        parameter = Parameter(label=str(names[0]), span=constants.module.span(call.args[0]))
        parameter.help = constants.text(given.get("help"))
        parameter.least, parameter.most = (0, 0) if is_switch or action in _FLAGS else counts
        parameter.ends_parsing = action in ("help", "version")
        # A `type` of the script's own may turn any text into one of the choices.
        if "type" not in given or ast.unparse(given["type"]) in ("str", "int"):
            parameter.choices = constants.texts(given.get("choices"))
        if parameter.label.startswith("-"):
            parameter.names = {
                str(it): constants.place_in(node, str(it)) for it, node in zip(names, call.args, strict=True)
            }
            parameter.is_required = is_certain and constants.value(given.get("required")) is True
            longs = [name for name in parameter.names if name.startswith("--")]
            parameter.names |= {f"--no-{name[2:]}": None for name in longs if is_switch}
            variable = (longs or list(parameter.names))[0].lstrip("-").replace("-", "_")
            if "dest" not in given and not parameter.ends_parsing:
                parameter.keeps_variable = constants.end_of(call.args[-1]), f', dest="{variable}"'
        elif not is_certain:
            parameter.least = 0
        owner.signature.parameters.append(parameter)
        if owner.group is not None:
            owner.group.append(parameter)
