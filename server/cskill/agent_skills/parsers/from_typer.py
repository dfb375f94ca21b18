"""The commands that typer makes from a script's functions and their annotations."""

import ast
from contextlib import suppress
from typing import NamedTuple

from cskill.agent_skills.parsers.from_click import (
    bounds_of,
    configure,
    finished,
    functions_of,
    given_name,
    is_plain_start,
    new_signature,
    role_of,
    spell_option,
)
from cskill.agent_skills.parsers.python_values import NUMBERS, Constants, Unknown, keywords
from cskill.agent_skills.signature import Parameter, Signature
from cskill.base.lazy_pattern import lazy_pattern

_DECLARES = ("typer.Option", "typer.Argument")
_OF_ONE_WORD = lazy_pattern(r"str|int|float|bool|pathlib\.Path|uuid\.UUID|datetime\.datetime|typer\.File\w+")
_GIVES_A_VALUE = lazy_pattern(r"str|int|float|(pathlib|os|datetime)\..*")
_MOST_LEVELS = 6


class _Type(NamedTuple):
    item: ast.expr | None
    """Without `Annotated`, `Optional` and `list`."""
    is_list: bool = False
    extras: tuple[ast.expr | None, ...] = ()
    """What `Annotated` adds."""


def read_typer(constants: Constants) -> Signature | None:
    calls = [it for it in constants.nodes if isinstance(it, ast.Call)]
    runs = [it for it in calls if constants.origin(it.func) == "typer.run" and len(it.args) == 1]
    starts = [it for it in calls if isinstance(it.func, ast.Name) and _is_app(constants, it.func)]
    if len(runs) == 1 and not starts and (function := _function(constants, runs[0].args[0])):
        root = _command(constants, function)
        root.is_known &= not function.decorator_list and not constants.is_caught(runs[0])
    elif not runs and len({ast.unparse(it.func) for it in starts}) == 1:
        root = _app(constants, starts[0].func, [])
        root.is_known &= all(is_plain_start(constants, it) for it in starts)
    else:
        return None
    completion = dict.fromkeys(("--install-completion", "--show-completion"))
    root.add(Parameter(completion, "completion", least=0, most=0, ends_parsing=True))
    return finished(constants, root)


def _is_app(constants: Constants, node: ast.expr) -> bool:
    return isinstance(constants.resolved(node), ast.Call) and constants.origin(node) == "typer.Typer"


def _function(constants: Constants, node: ast.expr) -> ast.FunctionDef | None:
    bound = constants.module.bindings.get(node.id, []) if isinstance(node, ast.Name) else []
    return bound[0] if len(bound) == 1 and isinstance(bound[0], ast.FunctionDef) else None


def _app(constants: Constants, name: ast.expr, mounts: list[ast.Call]) -> Signature:
    """`mounts` are the calls of `add_typer` that lead to it."""
    made = constants.resolved(name)
    if not (isinstance(name, ast.Name) and made and _is_app(constants, name)) or len(mounts) > _MOST_LEVELS:
        return Signature(dialect="click", is_known=False)
    group, is_known, is_group = Signature(dialect="click"), True, bool(mounts)
    settings, commands = [made, *mounts[-1:]], list[tuple[object, Signature]]()
    for use in constants.uses(name.id):
        call, role = role_of(constants, use)
        function = _registered(constants, call) if call and role in ("command", "callback") else None
        if call and function and role == "command":
            commands.append(
                (
                    given_name(constants, call) or function.name.lower().replace("_", "-"),
                    command := _command(constants, function),
                )
            )
            configure(constants, command, call)
        elif call and function:
            is_known &= group.span == Signature.span
            group, is_group = _command(constants, function), True
            settings.append(call)
        elif call and role == "add_typer" and call.args and call not in mounts:
            written = keywords(call).get("name") or keywords(constants.resolved(call.args[0])).get("name")
            commands.append((constants.value(written), _app(constants, call.args[0], [*mounts, call])))
            is_group = True
        else:
            is_known &= role in ("", "add_typer(…)")
    # A lone command needs no name.
    if len(commands) == 1 and not is_group:
        group = commands[0][1]
    else:
        group.needs_command = True
        for title, command in commands:
            group.add_command((title,) if isinstance(title, str) and title else None, command)
    for setting in settings:
        configure(constants, group, setting)
    group.is_known &= is_known
    return group


def _registered(constants: Constants, call: ast.Call) -> ast.FunctionDef | None:
    """The function of `@app.command()` or `app.command()(function)`, if nothing else wraps it."""
    parents = constants.module.parents
    match above := parents[call]:
        case ast.Call(args=[argument]) if isinstance(parents[parents[above]], ast.Module):
            function = _function(constants, argument)
        case _:
            function = next((it for it in functions_of(constants) if it is above), None)
    heads = function.decorator_list if function else []
    owners = (getattr(getattr(head, "func", None), "value", head) for head in heads)
    return function if all(_is_app(constants, owner) for owner in owners) else None


def _command(constants: Constants, function: ast.FunctionDef) -> Signature:
    signature, declared = new_signature(constants, function), function.args
    ordered = [*declared.posonlyargs, *declared.args]
    defaults = [*[None] * (len(ordered) - len(declared.defaults)), *declared.defaults, *declared.kw_defaults]
    signature.is_known = not (declared.vararg or declared.kwarg)
    for argument, default in zip((*ordered, *declared.kwonlyargs), defaults, strict=True):
        kind = _type(constants, argument.annotation)
        if constants.origin(kind.item) not in ("typer.Context", "click.Context"):
            signature.add(_parameter(constants, argument, kind, constants.resolved(default)))
    return signature


def _parameter(
    constants: Constants, argument: ast.arg, kind: _Type, default: ast.expr | None
) -> Parameter | None:
    declared, spelled = None, list[ast.expr]()
    if kind.extras:
        [declared, *others] = kind.extras
        if others or not isinstance(declared, ast.Call) or constants.origin(declared) not in _DECLARES:
            return None
        spelled = declared.args
    elif isinstance(default, ast.Call) and constants.origin(default) in _DECLARES:
        declared, spelled = default, default.args[1:]
        default = next(iter(default.args), keywords(default).get("default"))
    elif default and not _is_plain_value(constants, default):
        return None
    given, origin = keywords(declared), constants.origin(kind.item)
    parameter = Parameter(label=argument.arg, span=constants.module.span(argument))
    parameter.help = constants.text(given.get("help"))
    choices = _choices(constants, kind.item)
    if kind.item is None:
        # Versions differ on what they conclude from a default.
        is_understood = default is None or type(constants.value(default)) in (str, type(None), type(...))
    else:
        is_understood = choices is not None or bool(_OF_ONE_WORD.fullmatch(origin))
    if (
        not is_understood
        or isinstance(default, ast.Starred)
        or given.keys() & {None, "is_flag", "flag_value", "click_type"}
    ):
        return None
    if "parser" not in given:
        parameter.choices, parameter.ignores_case = choices or None, "case_sensitive" in given
        parameter.number, parameter.bounds = NUMBERS.get(origin), bounds_of(constants, given)
    has_fallback = not given.keys().isdisjoint(("envvar", "prompt", "default_factory"))
    is_required = (default is None or constants.value(default) is ...) and not has_fallback
    if constants.origin(declared) == "typer.Argument" or (declared is None and is_required):
        parameter.least, parameter.most = int(is_required), None if kind.is_list else 1
        return parameter
    is_flag = origin == "bool" or constants.value(given.get("count"), False)
    parameter.least = parameter.most = 0 if is_flag else 1
    parameter.is_required = is_required and not is_flag
    parameter.ends_parsing = not given.keys().isdisjoint(("is_eager", "callback"))
    if is_flag is Unknown or (is_flag and kind.is_list) or "prompt_required" in given:
        return None
    if not spell_option(constants, parameter, spelled):
        return None
    # Versions differ on whether `userId` keeps its capital.
    dashed = dict.fromkeys(it.replace("_", "-") for it in (argument.arg, argument.arg.lower()))
    starts = ("--", "--no-") if origin == "bool" else ("--",)
    parameter.names = parameter.names or dict.fromkeys(start + name for name in dashed for start in starts)
    return parameter


def _is_plain_value(constants: Constants, node: ast.expr) -> bool:
    """What comes from another file or from a call may be a `typer.Option` itself."""
    if isinstance(node, ast.Attribute) and _choices(constants, node.value) is not None:
        return True
    is_computed = isinstance(node, ast.BinOp | ast.JoinedStr | ast.Compare)
    return (
        is_computed
        or constants.value(node) is not Unknown
        or bool(_GIVES_A_VALUE.fullmatch(constants.origin(node)))
    )


def _type(constants: Constants, node: ast.expr | None, level: int = 0) -> _Type:
    node = constants.resolved(node)
    match node if level < _MOST_LEVELS else None:
        case ast.Constant(value=str(quoted)):
            with suppress(SyntaxError, ValueError):
                inner = _type(constants, ast.parse(quoted, mode="eval").body, level + 1)
                # The places inside a quoted declaration are not places in the file.
                return _Type(node) if inner.extras else inner
        case (
            ast.BinOp(left=ast.Constant(value=None), right=part)
            | ast.BinOp(left=part, right=ast.Constant(value=None))
        ):
            inner = _type(constants, part, level + 1)
            return _Type(node) if inner.extras else inner
        case ast.Subscript(value=outer, slice=inside):
            parts = inside.elts if isinstance(inside, ast.Tuple) else [inside]
            parts = [it for it in parts if constants.value(it) is not None] or parts
            form = constants.origin(outer).removeprefix("typing.").lower()
            inner = _type(constants, parts[0], level + 1) if parts and form != "literal" else _Type(node)
            if form == "annotated":
                return inner._replace(extras=(*inner.extras, *map(constants.resolved, parts[1:])))
            if form in ("optional", "union", "list") and len(parts) == 1 and not inner.extras:
                return inner._replace(is_list=inner.is_list or form == "list")
    return _Type(node)


def _choices(constants: Constants, kind: ast.expr | None) -> tuple[str, ...] | None:
    """Empty for an enumeration whose values are not known. None for any other type."""
    members = constants.members(kind)
    if isinstance(kind, ast.Subscript) and constants.origin(kind.value) == "typing.Literal":
        members = kind.slice.elts if isinstance(kind.slice, ast.Tuple) else [kind.slice]
    if members is None:
        return None
    values = list(map(constants.value, members))
    return tuple(map(str, values)) if all(isinstance(it, str) for it in values) else ()
