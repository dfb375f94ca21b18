"""What one call of argparse declares."""

import ast

from cskill.agent_skills.parsers.python_values import NUMBERS, Constants, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature, help_option

_FLAGS = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_COUNTS: dict[str, tuple[int, int | None]] = {"None": (1, 1), "?": (0, 1), "*": (0, None), "+": (1, None)}
_MOST_CHOICES = 1000
_CHANGES_PARSING = (None, "prefix_chars", "fromfile_prefix_chars", "exit_on_error")


def new_signature(constants: Constants, call: ast.Call, parents: list[Signature | None]) -> Signature:
    given = keywords(call)
    signature = Signature(takes_prefixes=constants.value(given.get("allow_abbrev")) is not False)
    signature.span, signature.help = constants.module.span(call), constants.text(given.get("help"))
    signature.is_known = given.keys().isdisjoint(_CHANGES_PARSING) and len(call.args) < 4
    if constants.value(given.get("add_help")) is not False:
        signature.add(help_option("-h", "--help"))
    for parent in parents:
        signature.is_known &= parent is not None and parent.is_known and not parent.commands
        if parent:
            for parameter in parent.parameters:
                signature.add(parameter)
            signature.one_of += map(list, parent.one_of)
            signature.exclusive += map(list, parent.exclusive)
            signature.passes_on_the_rest |= parent.passes_on_the_rest
    return signature


def new_parameter(constants: Constants, call: ast.Call) -> Parameter | None:
    """From `add_argument`. None if it cannot be read."""
    given, value = keywords(call), constants.value
    names = [name for it in call.args if isinstance(name := value(it), str)]
    action, nargs = value(given.get("action"), "store"), value(given.get("nargs"))
    is_switch = constants.origin(given.get("action")) == "argparse.BooleanOptionalAction"
    if not names or len(names) < len(call.args) or None in given:
        return None
    if constants.origin(given.get("nargs")) == "argparse.REMAINDER" and not names[0].startswith("-"):
        nargs = "*"
    counts = (nargs, nargs) if isinstance(nargs, int) else _COUNTS.get(str(nargs))
    if counts is None or not (is_switch or action in (*_FLAGS, "store", "append", "extend")):
        return None
    parameter = Parameter(label=names[0], span=constants.module.span(call.args[0]))
    parameter.help = constants.text(given.get("help"))
    parameter.least, parameter.most = (0, 0) if is_switch or action in _FLAGS else counts
    parameter.takes_any_word = isinstance(nargs, int)  # Older versions refuse such a word altogether.
    parameter.ends_parsing = action in ("help", "version")
    _restrict(constants, parameter, given)
    default = value(given.get("default"))
    if isinstance(default, str | int) and (
        parameter.number or "type" not in given or constants.origin(given["type"]) == "str"
    ):
        parameter.default = str(default)
    if parameter.label.startswith("-"):
        parameter.names = {
            it: constants.place_in(node, it) for it, node in zip(names, call.args, strict=True)
        }
        parameter.is_required = value(given.get("required")) is True
        longs = [name for name in names if name.startswith("--")]
        parameter.names |= {f"--no-{name[2:]}": None for name in longs if is_switch}
        if "dest" not in given and not parameter.ends_parsing:
            parameter.keeps_variable = constants.end_of(call.args[-1]), f', dest="{_variable(parameter)}"'
        # From Python 3.15, `-loud` has the opposite `-noloud`.
        if is_switch and any(len(name) > 2 for name in names if name not in longs):
            return None
    return parameter


def may_exclude(constants: Constants, call: ast.Call, parameter: Parameter) -> bool:
    """Before Python 3.13, an argument whose value is the very object of its default counts as absent."""
    if parameter.most == 0:
        return True
    given = keywords(call)
    variable = constants.text(given.get("dest")) or _variable(parameter)
    calls = (it for it in constants.nodes if isinstance(it, ast.Call))
    is_set_elsewhere = any(
        "argument_default" in keywords(it)
        or (last_name(it) == "set_defaults" and keywords(it).keys() & {variable, None})
        for it in calls
    )
    is_known = constants.value(given.get("default")) is None or parameter.default is not None
    return is_known and not is_set_elsewhere and (parameter.least > 0 or not parameter.names)


def _restrict(constants: Constants, parameter: Parameter, given: dict[str | None, ast.expr]) -> None:
    kind = constants.origin(given["type"]) if "type" in given else "str"
    parameter.number, parameter.ignores_case = NUMBERS.get(kind), kind in ("str.lower", "str.upper")
    # A `type` of the script's own may turn any text into one of the choices.
    if kind in ("str", "int") or parameter.ignores_case:
        parameter.choices = constants.texts(given.get("choices"))
    match constants.value(given.get("choices")):
        case range(step=1) as allowed if kind == "int":
            parameter.bounds = allowed.start, allowed.stop - 1
        case range() | list() as allowed if parameter.number and not allowed[_MOST_CHOICES:]:
            parameter.choices = (
                tuple(map(str, allowed)) if all(type(it) in (int, float) for it in allowed) else None
            )


def _variable(parameter: Parameter) -> str:
    first = next((name for name in parameter.names if name.startswith("--")), parameter.label)
    return first.lstrip("-").replace("-", "_")
