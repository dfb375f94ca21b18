"""The commands that a script declares with click's decorators."""

import ast

from cskill.agent_skills.parsers.python_values import Constants, Unknown, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature, help_option

_HARMLESS = ("pass_context", "pass_obj")
_CHANGES_PARSING = (None, "cls", "context_settings", "chain", "params", "commands")


def read_click(constants: Constants) -> Signature | None:
    commands: dict[str, Signature] = {}
    """By the name of the function."""
    titles: dict[Signature, list[str]] = {}
    assert constants.module.tree is not None
    for function in constants.module.tree.body:
        if isinstance(function, ast.FunctionDef):
            for decorator in function.decorator_list:
                if last_name(decorator) in ("command", "group"):
                    signature = commands[function.name] = _command(constants, function, decorator)
                    titles[signature] = _names(constants, function.name, decorator)
                    if parent := commands.get(receiver(decorator)):
                        _add(parent, signature, titles[signature])
    roots = []
    seen = {it for function in constants.module.tree.body for it in getattr(function, "decorator_list", ())}
    for call in (node for node in constants.nodes if isinstance(node, ast.Call) and node not in seen):
        parent = commands.get(receiver(call))
        if isinstance(call.func, ast.Name) and call.func.id in commands:
            roots.append(commands[call.func.id])
            roots[-1].is_known &= not call.args and keywords(call).keys() <= {"obj", "prog_name"}
        elif (
            parent
            and last_name(call) == "add_command"
            and len(call.args) + len(call.keywords) == 1
            and (child := commands.get(last_name(next(iter(call.args), None))))
        ):
            _add(parent, child, titles[child])
        elif parent:
            parent.is_known = False
    return roots[0] if len(set(roots)) == 1 else None


def receiver(node: ast.expr) -> str:
    """`cli` for `cli.command(…)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.value.id if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else ""


def new_signature(constants: Constants, function: ast.FunctionDef) -> Signature:
    summary = (ast.get_docstring(function) or "").partition("\n")[0]
    span = constants.module.name_span(function, function.name)
    return Signature([help_option("--help")], values_may_look_like_options=True, span=span, help=summary)


def given_name(constants: Constants, decorator: ast.expr) -> object:
    if not isinstance(decorator, ast.Call):
        return None
    return constants.value(decorator.args[0] if decorator.args else keywords(decorator).get("name"))


def spell_option(constants: Constants, parameter: Parameter, nodes: list[ast.expr]) -> bool:
    """Takes the names from strings such as `"--loud/--quiet"`. False if one is not a constant."""
    for node in nodes:
        if not isinstance(text := constants.value(node), str):
            return False
        names = [name.strip() for name in text.split("/") if name.strip().startswith("-")]
        parameter.names |= {name: constants.place_in(node, name) for name in names}
        if "/" in text:
            parameter.least = parameter.most = 0
    return True


def _add(parent: Signature, child: Signature, names: list[str]) -> None:
    parent.commands |= dict.fromkeys(names, child)
    parent.is_known &= bool(names)
    child.is_known &= parent.is_known  # A group's settings reach its commands.


def _names(constants: Constants, function: str, decorator: ast.expr) -> list[str]:
    """Versions of click differ on whether a name such as `sync_command` loses its ending."""
    if (name := given_name(constants, decorator)) is not None:
        return [name] if isinstance(name, str) else []
    dashed = function.lower().replace("_", "-")
    stem, _, ending = dashed.rpartition("-")
    return [dashed, *([stem] if stem and ending in ("command", "cmd", "group", "grp") else [])]


def _command(constants: Constants, function: ast.FunctionDef, head: ast.expr) -> Signature:
    signature = new_signature(constants, function)
    signature.is_known = not isinstance(head, ast.Call) or keywords(head).keys().isdisjoint(_CHANGES_PARSING)
    for decorator in function.decorator_list:
        name = last_name(decorator)
        if isinstance(decorator, ast.Call) and name in ("option", "argument") and decorator.args:
            parameter = _parameter(constants, decorator, is_option=name == "option")
            signature.parameters += [parameter] if parameter else []
            signature.is_known &= parameter is not None
        elif isinstance(decorator, ast.Call) and name in ("version_option", "help_option"):
            spelled = [text for it in decorator.args if (text := constants.text(it)).startswith("-")]
            signature.parameters.append(help_option(*spelled, "--" + name.removesuffix("_option")))
        elif decorator is not head and name not in _HARMLESS:
            signature.is_known = False
    return signature


def _parameter(constants: Constants, call: ast.Call, *, is_option: bool) -> Parameter | None:
    given, value = keywords(call), constants.value
    nargs, kind = value(given.get("nargs"), 1), given.get("type")
    is_tuple = isinstance(kind, ast.Tuple) or last_name(kind) == "Tuple"
    if (
        not isinstance(nargs, int)
        or is_tuple
        or not given.keys().isdisjoint((None, "cls", "prompt_required"))
    ):
        return None
    parameter = Parameter(label=constants.text(call.args[0]), span=constants.module.span(call.args[0]))
    parameter.help = constants.text(given.get("help"))
    has_fallback = not given.keys().isdisjoint(("default", "envvar", "prompt"))
    is_required = value(given.get("required"), not is_option and nargs > 0) is True and not has_fallback
    if (
        isinstance(kind, ast.Call)
        and last_name(kind) == "Choice"
        and len(kind.args) == 1
        and not kind.keywords
    ):
        parameter.choices = constants.texts(kind.args[0])
    if not is_option:
        parameter.least, parameter.most = max(nargs, 1) * is_required, nargs if nargs > 0 else None
        return parameter
    is_flag = value(given.get("is_flag"), "flag_value" in given or "count" in given)
    parameter.least, parameter.most = (0, 0) if is_flag else (0 if "flag_value" in given else nargs, nargs)
    parameter.is_required, parameter.ends_parsing = is_required, "is_eager" in given
    if is_flag is Unknown or not spell_option(constants, parameter, call.args) or not parameter.names:
        return None
    if all(constants.text(node).startswith(("-", "/")) for node in call.args):
        first = next((name for name in parameter.names if name.startswith("--")), parameter.title)
        variable = first.lstrip("-").replace("-", "_").lower()
        parameter.keeps_variable = constants.end_of(call.args[-1]), f', "{variable}"'
    return parameter
