"""The commands that a script declares with click's decorators."""

import ast
from collections import Counter
from collections.abc import Iterator
from math import inf

from cskill.agent_skills.parsers.python_values import NUMBERS, Constants, Unknown, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature, help_option

_HARMLESS_DECORATORS = ("click.pass_context", "click.pass_obj", "click.make_pass_decorator")
_HARMLESS_SETTINGS = {
    "help_option_names",
    "max_content_width",
    "terminal_width",
    "show_default",
    "color",
    "obj",
}
_CHANGES_A_COMMAND = (None, "cls", "chain", "params", "commands", "callback")
_CHANGES_A_PARAMETER = (None, "cls", "prompt_required")
_NUMBERS = NUMBERS | {
    "click.INT": int,
    "click.IntRange": int,
    "click.FLOAT": float,
    "click.FloatRange": float,
}
_OF_ONE_WORD = ("str", "bool", "pathlib.Path")


def read_click(constants: Constants) -> Signature | None:
    commands: dict[str, Signature] = {}
    """By the name of the function."""
    titles: dict[Signature, tuple[str, ...] | None] = {}
    understood: set[ast.AST] = set()
    for function in functions_of(constants):
        for head in function.decorator_list:
            parent = commands.get(receiver(head))
            is_head = parent or constants.origin(head).startswith("click.")
            if is_head and last_name(head) in ("command", "group"):
                signature = commands[function.name] = _command(constants, function, head)
                titles[signature] = _names(constants, function.name, head)
                understood.update(ast.walk(head))
                if parent:
                    parent.add_command(titles[signature], signature)
    roots = set()
    for name, signature in commands.items():
        for use in (it for it in constants.uses(name) if it not in understood):
            call, role = role_of(constants, use)
            if call and role in ("", "main"):
                roots.add(signature)
                signature.is_known &= is_plain_start(constants, call)
            elif call and role == "add_command" and call.args:
                added = last_name(call.args[0]) if isinstance(call.args[0], ast.Name) else ""
                if added in commands and len(constants.module.bindings[added]) == 1:
                    title = constants.value(call.args[1] if call.args[1:] else keywords(call).get("name"))
                    names = (title,) if isinstance(title, str) else None
                    signature.add_command(
                        titles[commands[added]] if title is None else names, commands[added]
                    )
                else:
                    signature.is_known = False
            elif role not in ("callback", "result_callback", "add_command(…)", "invoke(…)", "forward(…)"):
                signature.is_known = False
    return finished(constants, roots.pop()) if len(roots) == 1 else None


def functions_of(constants: Constants) -> Iterator[ast.FunctionDef]:
    assert constants.module.tree is not None
    return (it for it in constants.module.tree.body if isinstance(it, ast.FunctionDef))


def receiver(node: ast.expr) -> str:
    """`cli` for `cli.command(…)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.value.id if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else ""


def role_of(constants: Constants, use: ast.Name) -> tuple[ast.Call | None, str]:
    """The call that it is part of, and its part: nothing in `use()`, `a` in `use.a()`, `f(…)` in `f(use)`."""
    parents = constants.module.parents
    match above := parents[use]:
        case ast.Call(func=callee):
            return above, "" if callee is use else f"{last_name(callee)}(…)"
        case ast.Attribute(attr=name):
            call = parents[above]
            return call if isinstance(call, ast.Call) and call.func is above else None, name
    return None, "?"


def is_plain_start(constants: Constants, call: ast.Call) -> bool:
    return not call.args and keywords(call).keys() <= {"obj", "prog_name"} and not constants.is_caught(call)


def new_signature(constants: Constants, function: ast.FunctionDef) -> Signature:
    summary = (ast.get_docstring(function) or "").partition("\n")[0]
    return Signature(dialect="click", span=constants.module.name_span(function, function.name), help=summary)


def configure(constants: Constants, signature: Signature, call: ast.expr) -> None:
    """Applies the keywords of a command or a group."""
    given = keywords(call)
    settings = constants.value(given.get("context_settings"), {})
    names = settings.get("help_option_names", []) if isinstance(settings, dict) else None
    signature.is_known &= given.keys().isdisjoint(_CHANGES_A_COMMAND)
    signature.takes_no_words |= "no_args_is_help" in given
    signature.needs_command &= "invoke_without_command" not in given
    if isinstance(settings, dict) and isinstance(names, list) and Unknown not in names:
        signature.is_known &= settings.keys() <= _HARMLESS_SETTINGS
        signature.parameters[:0] = [help_option(*map(str, names))] if names else []
    else:
        signature.is_known = False


def finished(constants: Constants, root: Signature) -> Signature:
    """Adds what each command inherits."""
    signatures = root.with_commands()
    helps = [
        it for signature in signatures for it in signature.parameters if it.ends_parsing and not it.label
    ]
    names = dict.fromkeys(["--help", *(name for it in helps for name in it.names)])
    has_defaults = "default_map" in constants.module.lines.text
    for signature in signatures:
        own = [it for it in signature.parameters if it not in helps]
        signature.parameters = [help_option(*names), *own]
        # Its commands are added in a place that was not seen.
        signature.is_known &= bool(signature.commands) or not signature.needs_command
        signature.takes_no_words |= bool(signature.commands)
        for parameter in own if has_defaults else ():
            parameter.is_required = False
            parameter.least *= bool(parameter.names)
    root.is_known &= not constants.all_arguments
    return root


def given_name(constants: Constants, call: ast.expr) -> object:
    first = call.args[0] if isinstance(call, ast.Call) and call.args else None
    return constants.value(first or keywords(call).get("name"))


def spell_option(constants: Constants, parameter: Parameter, nodes: list[ast.expr]) -> bool:
    """Takes the names from strings such as `"--loud/--quiet"`. False if one cannot be read."""
    for node in nodes:
        if not isinstance(text := constants.value(node), str):
            return False
        names = [] if text.isidentifier() else text.replace("/", " ").split()
        if not all(name.startswith("-") for name in names):
            return False
        parameter.names |= {name: constants.place_in(node, name) for name in names}
        if "/" in text:
            parameter.least = parameter.most = 0
    return True


def bounds_of(constants: Constants, given: dict[str | None, ast.expr]) -> tuple[float, float]:
    low, high = (constants.value(given.get(it)) for it in ("min", "max"))
    if given.keys() & {"clamp", None}:
        return -inf, inf
    return low if isinstance(low, int | float) else -inf, high if isinstance(high, int | float) else inf


def _names(constants: Constants, function: str, head: ast.expr) -> tuple[str, ...] | None:
    """Versions of click differ on whether a name such as `sync_command` loses its ending."""
    if (name := given_name(constants, head)) is not None:
        return (name,) if isinstance(name, str) else None
    dashed = function.lower().replace("_", "-")
    stem, _, ending = dashed.rpartition("-")
    return dashed, *([stem] if stem and ending in ("command", "cmd", "group", "grp") else [])


def _command(constants: Constants, function: ast.FunctionDef, head: ast.expr) -> Signature:
    signature = new_signature(constants, function)
    signature.needs_command = last_name(head) == "group"
    signature.is_known = len(getattr(head, "args", ())) < 2
    variables: dict[Parameter, str] = {}
    for written in function.decorator_list:
        decorator, origin = constants.resolved(written), constants.origin(written)
        if (
            isinstance(decorator, ast.Call)
            and origin in ("click.option", "click.argument")
            and decorator.args
        ):
            signature.add(parameter := _parameter(constants, decorator, is_option=origin == "click.option"))
            variables |= {parameter: _variable(constants, decorator, parameter)} if parameter else {}
        elif isinstance(decorator, ast.Call) and origin in ("click.version_option", "click.help_option"):
            spelled = decorator.args[origin == "click.version_option" :]
            parameter = Parameter(label=origin, least=0, most=0, ends_parsing=True)
            signature.is_known &= spell_option(constants, parameter, spelled)
            parameter.names = parameter.names or {"--" + origin[6:].removesuffix("_option"): None}
            signature.add(parameter)
        elif written is not head and origin not in _HARMLESS_DECORATORS:
            signature.is_known = False
    # Options that fill one variable stand in for each other.
    shared = Counter(variables.values())
    signature.is_known &= all(shared[name] == 1 or it.most == 0 for it, name in variables.items())
    configure(constants, signature, head)
    return signature


def _variable(constants: Constants, call: ast.Call, parameter: Parameter) -> str:
    first = next((name for name in parameter.names if name.startswith("--")), parameter.title)
    named = next(filter(str.isidentifier, map(constants.text, call.args)), None)
    return named or first.lstrip("-").replace("-", "_").lower()


def _parameter(constants: Constants, call: ast.Call, *, is_option: bool) -> Parameter | None:
    given, value = keywords(call), constants.value
    parameter = Parameter(label=constants.text(call.args[0]), span=constants.module.span(call.args[0]))
    parameter.help = constants.text(given.get("help"))
    arity = _restrict(constants, parameter, given)
    nargs = value(given.get("nargs"), arity)
    if arity is None or not isinstance(nargs, int) or not given.keys().isdisjoint(_CHANGES_A_PARAMETER):
        return None
    has_fallback = not given.keys().isdisjoint(("default", "envvar", "prompt"))
    is_required = value(given.get("required"), not is_option and nargs > 0) is True and not has_fallback
    if not is_option:
        parameter.least, parameter.most = max(nargs, 1) * is_required, nargs if nargs > 0 else None
        return parameter
    is_flag = value(given.get("is_flag"), value(given.get("count"), "flag_value" in given))
    # Versions differ on whether `is_flag=False` alone makes the value optional.
    parameter.least, parameter.most = (0, 0) if is_flag else (0 if "is_flag" in given else nargs, nargs)
    parameter.ends_parsing = not given.keys().isdisjoint(("is_eager", "callback"))
    if (
        not isinstance(is_flag, bool)
        or not spell_option(constants, parameter, call.args)
        or not parameter.names
    ):
        return None
    parameter.is_required = is_required and parameter.most != 0
    if not any(constants.text(node).isidentifier() for node in call.args):
        parameter.keeps_variable = (
            constants.end_of(call.args[-1]),
            f', "{_variable(constants, call, parameter)}"',
        )
    return parameter


def _restrict(constants: Constants, parameter: Parameter, given: dict[str | None, ast.expr]) -> int | None:
    """Applies the type, and gives the number of words that it takes, if that is known."""
    kind, origin = constants.resolved(given.get("type")), constants.origin(given.get("type"))
    if kind is None:
        default = constants.value(given.get("default"))
        parameter.number = NUMBERS.get(type(default).__name__) if "flag_value" not in given else None
        # With `multiple`, a default of pairs makes each value a pair.
        is_flat = default is None or constants.texts(given.get("default")) is not None
        return 1 if is_flat or "multiple" not in given else None
    parameter.number = _NUMBERS.get(origin)
    arguments = kind.args if isinstance(kind, ast.Call) else []
    if origin == "click.Choice" and len(arguments) == 1:
        parameter.choices, parameter.ignores_case = constants.texts(arguments[0]), bool(keywords(kind))
    elif origin.endswith("Range") and len(arguments) < 3:
        ends: dict[str | None, ast.expr] = dict(zip(("min", "max"), arguments, strict=False))
        parameter.bounds = bounds_of(constants, ends | keywords(kind))
    if isinstance(kind, ast.Tuple):
        return len(kind.elts)
    match constants.module.bindings.get(last_name(kind)):
        case [ast.ClassDef(bases=[base]) as own] if constants.origin(base) == "click.ParamType":
            return None if "arity" in ast.unparse(own) else 1
    is_clicks = origin.startswith("click.") and not origin.endswith("Tuple")
    return 1 if is_clicks or parameter.number or origin in _OF_ONE_WORD else None
