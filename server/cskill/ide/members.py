"""Completion and hover in a skill's code, for what the runtime passes to it."""

import re

from cskill.check.live import LiveCheck
from cskill.ide import markdown
from cskill.ide.half_typed import Typing, keys_beside, read_typing
from cskill.ide.model import Completion, Cursor, Hover
from cskill.ide.probe import use_at
from cskill.ide.skill_names import complete_names
from cskill.rules.context import Context
from cskill.skill import contract
from cskill.skill.contract import Member, Runtime
from cskill.skill.loading import Use
from cskill.text import FILE_START

_TABLES = {
    "args": ("args", contract.ARGUMENTS),
    "agent": ("agent", contract.AGENT_MEMBERS),
    "llm": ("llmAgent", contract.LLM_MEMBERS),
    "llm-option": ("options", contract.MODEL_OPTIONS),
}
_SKILL_ARGUMENT = re.compile(r"\b(?:executeSkill|getSkillRecord|findSkillFile)(?:\?\.)?\(\s*$")
_OPTION_VALUE = re.compile(r"""(\w+)["']?\s*[:=]\s*$""")
_PYTHON_KEY = re.compile(r"(?:\[|\.get\()\s*$")


def typing_at(context: Context, cursor: Cursor) -> Typing | None:
    """None in a comment, or in a file too large to be checked."""
    lines = context.snapshot.lines(cursor.path)
    if len(lines.text) > context.settings.limits.file_size:
        return None
    offset = lines.offset(cursor.line, cursor.column)
    typing = read_typing(lines.text, offset, is_python=cursor.path.endswith(".py"))
    return None if typing.in_prose else typing


def complete_in_code(live: LiveCheck, context: Context, cursor: Cursor, typing: Typing) -> list[Completion]:
    offset = context.snapshot.lines(cursor.path).offset(cursor.line, cursor.column)
    if typing.quote:
        span = cursor.span_back(min(cursor.column, offset - typing.string_start))
        before = _as_library_spells(typing.before, typing)
        option = _OPTION_VALUE.search(before)
        if _SKILL_ARGUMENT.search(before) or (option and option[1] == "skillName"):
            return complete_names(live, context.skill, span)
        if option and (values := _option_values(option[1], context.arguments_runtime)):
            return [Completion(value, "value", span) for value in values]
    use, shape = use_at(context, cursor.path, typing), "{}"
    if use is None and typing.is_python and not typing.quote:
        shape = '"{}"' if _PYTHON_KEY.search(typing.before) else "{}=None"
        use = use_at(context, cursor.path, typing, shape)
    if use is None:
        return []
    runtime, span = context.generation_of(use), cursor.span_back(offset - typing.start)
    written = keys_beside(typing)
    by_name: dict[str, list[Member]] = {}
    for member in contract.available(_members(context, use), runtime):
        if member.name not in written:
            by_name.setdefault(member.name, []).append(member)
    return [
        Completion(
            name,
            "method" if members[0].signature.startswith("(") else "field",
            span,
            members[0].signature,
            markdown.paragraphs(*(_meaning(member, runtime) for member in members)),
            shape.format(name).removesuffix("None"),
        )
        for name, members in by_name.items()
    ]


def hover_in_code(context: Context, cursor: Cursor, typing: Typing) -> Hover | None:
    name = typing.text[typing.start : typing.end]
    use = use_at(context, cursor.path, typing) if name else None
    # A field that was destructured keeps its name as a variable.
    is_variable = not typing.quote and not typing.before.rstrip().endswith(".")
    if use is None and is_variable and any(u.owner == "args" and u.name == name for u in context.uses):
        use = Use("args", name, cursor.path, FILE_START)
    if use is None:
        return None
    runtime = context.generation_of(use)
    name = name if use.owner == "args" else _as_library_spells(name, typing)
    named = tuple(member for member in _members(context, use) if member.name == name)
    owner = _TABLES.get(use.owner, ("options",))[0]
    parts = []
    for member in contract.available(named, runtime) or named:
        joint = "" if member.signature.startswith("(") else ": "
        parts += [markdown.block(f"{owner}.{name}{joint}{member.signature}", "ts"), _meaning(member, runtime)]
    span = context.snapshot.lines(cursor.path).span(typing.start, typing.end)
    return Hover(markdown.paragraphs(*parts), span) if parts else None


def _as_library_spells(code: str, typing: Typing) -> str:
    """A Python skill may write methods and options in snake case."""
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), code) if typing.is_python else code


def _members(context: Context, use: Use) -> tuple[Member, ...]:
    if use.owner == "agent-option":
        return _options_of(use.method, contract.AGENT_MEMBERS)
    members = _TABLES.get(use.owner, ("", ()))[1]
    if use.owner == "args":
        origin = "The host adds this field, says `cskill.toml`."
        return (*members, *(Member(name, "unknown", origin) for name in context.settings.host_fields))
    if use.method == "complete":
        others = (member for member in members if member.name != "responseShape")
        return (*_options_of(use.method, contract.LLM_MEMBERS), *others)
    return members


def _options_of(method: str, members: tuple[Member, ...]) -> tuple[Member, ...]:
    """Read from the method's signatures, so that they are written once."""
    found: dict[str, contract.Generations] = {}
    for member in members:
        for name in re.findall(r"\w+", member.signature.partition("{")[2]) if member.name == method else ():
            found[name] = found.get(name, ()) + member.generations
    return tuple(Member(name, "option", f"An option of `{method}`.", found[name]) for name in found)


def _option_values(option: str, runtime: Runtime) -> tuple[str, ...]:
    if option == "responseShape":
        return contract.RESPONSE_SHAPES
    chooses_tier = {"tier": runtime != "main", "model": runtime == "main"}
    return contract.MODEL_TIERS if chooses_tier.get(option) else ()


def _meaning(member: Member, runtime: Runtime) -> str:
    only = member.generations[0]
    if len(member.generations) > 1 or runtime == only:
        return member.doc
    if runtime == "any":
        return f"In the {only} runtime only: {member.doc}"
    return f"**Not in the {runtime} runtime, which this skill uses.** In the {only} runtime: {member.doc}"
