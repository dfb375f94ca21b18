"""The commands that typer makes from a script's functions and their annotations."""

import ast

from cskill.agent_skills.parsers.from_click import given_name, new_signature, receiver, spell_option
from cskill.agent_skills.parsers.python_values import Constants, keywords, last_name
from cskill.agent_skills.signature import Parameter, Signature, help_option

_CHANGES_PARSING = (None, "cls", "context_settings", "chain", "callback")
_SIMPLE_TYPES = ("", "str", "int", "float", "bool", "Path", "UUID", "datetime", "FileText", "FileTextWrite")


def read_typer(constants: Constants) -> Signature | None:
    assert constants.module.tree is not None
    functions = {it.name: it for it in constants.module.tree.body if isinstance(it, ast.FunctionDef)}
    calls = [node for node in constants.nodes if isinstance(node, ast.Call)]
    apps = [call for call in calls if last_name(call) == "Typer"]
    runs = [call for call in calls if (receiver(call), last_name(call)) == ("typer", "run") and call.args]
    if len(runs) == 1 and not apps and (function := functions.get(last_name(runs[0].args[0]))):
        return _command(constants, function)
    uses = [
        (it, function)
        for function in functions.values()
        for it in function.decorator_list
        if last_name(it) in ("command", "callback")
    ]
    if len(apps) != 1 or not uses:
        return None
    decorators = {decorator for decorator, _ in uses}
    app = receiver(uses[0][0])
    is_known = not any(receiver(call) == app and call not in decorators for call in calls)
    settings = [keywords(call) for call in (*apps, *decorators) if isinstance(call, ast.Call)]
    is_known &= all(given.keys().isdisjoint(_CHANGES_PARSING) for given in settings)
    root, commands = None, {}
    for decorator, function in uses:
        signature, name = _command(constants, function), given_name(constants, decorator)
        signature.is_known &= is_known and len(function.decorator_list) == 1
        if last_name(decorator) == "callback":
            root = signature
        else:
            commands[name if isinstance(name, str) else function.name.lower().replace("_", "-")] = signature
            is_known &= name is None or isinstance(name, str)
    # A lone command needs no name.
    if root is None and len(commands) == 1:
        [root] = commands.values()
    else:
        root = root or Signature([help_option("--help")], values_may_look_like_options=True)
        root.commands = commands
    root.is_known &= is_known
    root.parameters.append(help_option("--install-completion", "--show-completion"))
    return root


def _command(constants: Constants, function: ast.FunctionDef) -> Signature:
    signature, declared = new_signature(constants, function), function.args
    defaults = [
        *[None] * (len(declared.args) - len(declared.defaults)),
        *declared.defaults,
        *declared.kw_defaults,
    ]
    for argument, default in zip((*declared.args, *declared.kwonlyargs), defaults, strict=False):
        if last_name(argument.annotation) != "Context":
            parameter = _parameter(constants, argument, default)
            signature.parameters += [parameter] if parameter else []
            signature.is_known &= parameter is not None
    return signature


def _parameter(constants: Constants, argument: ast.arg, default: ast.expr | None) -> Parameter | None:
    kind, declared, spelled = argument.annotation, None, list[ast.expr]()
    match kind, default:
        case ast.Subscript(value=outer, slice=ast.Tuple(elts=[inner, ast.Call() as call])), _ if (
            last_name(outer) == "Annotated"
        ):
            kind, declared, spelled = inner, call, call.args
        case _, ast.Call() as call if last_name(call) in ("Option", "Argument"):
            declared, spelled, default = (
                call,
                call.args[1:],
                next(iter(call.args), keywords(call).get("default")),
            )
    given = keywords(declared) if declared else {}
    has_fallback = not given.keys().isdisjoint(("envvar", "prompt", "default_factory"))
    is_required = (default is None or constants.value(default) is ...) and not has_fallback
    kind, is_list = _unwrapped(kind)
    choices = _choices(constants, kind)
    if None in given or (
        choices is None and (isinstance(kind, ast.Subscript) or last_name(kind) not in _SIMPLE_TYPES)
    ):
        return None
    parameter = Parameter(
        label=argument.arg, span=constants.module.span(argument), help=constants.text(given.get("help"))
    )
    parameter.choices = None if "case_sensitive" in given else choices
    if last_name(declared) == "Argument" or (declared is None and default is None):
        parameter.least, parameter.most = int(is_required), None if is_list else 1
        return parameter
    is_flag = (
        last_name(kind) == "bool"
        or "count" in given
        or (kind is None and isinstance(constants.value(default), bool))
    )
    parameter.least = parameter.most = 0 if is_flag else 1
    parameter.is_required, parameter.ends_parsing = (
        is_required,
        not given.keys().isdisjoint(("is_eager", "callback")),
    )
    if not spell_option(constants, parameter, spelled):
        return None
    dashed = argument.arg.lower().replace("_", "-")
    parameter.names = parameter.names or dict.fromkeys(
        [f"--{dashed}", *([f"--no-{dashed}"] if is_flag else [])]
    )
    return parameter


def _unwrapped(kind: ast.expr | None) -> tuple[ast.expr | None, bool]:
    """Without `Optional` and `list`, and whether it was a list."""
    match kind:
        case ast.BinOp(left=inner, right=ast.Constant(value=None)):
            return _unwrapped(inner)
        case ast.Subscript(value=outer, slice=inner) if last_name(outer) in ("Optional", "list", "List"):
            item, is_list = _unwrapped(inner)
            return item, is_list or last_name(outer) != "Optional"
    return kind, False


def _choices(constants: Constants, kind: ast.expr | None) -> tuple[str, ...] | None:
    if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Literal":
        return constants.texts(kind.slice)
    match constants.module.bindings.get(last_name(kind)):
        case [ast.ClassDef(bases=bases, body=body)] if any(
            last_name(base).endswith("Enum") for base in bases
        ):
            return constants.texts(
                ast.List([member.value for member in body if isinstance(member, ast.Assign)])
            )
    return None
