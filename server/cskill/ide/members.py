"""Completion and hover in a skill's code, for what the runtime passes to it."""

import re

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.contract.members import COMMON, MODEL_TIERS, RESPONSE_SHAPES, Member
from cskill.contract.runtime import ANY, Runtime
from cskill.ide import markdown
from cskill.ide.fields.describing import as_completion, hover_text
from cskill.ide.half_typed import Typing, keys_beside, read_typing
from cskill.ide.model import Completion, Cursor, Hover
from cskill.ide.probe import use_at
from cskill.ide.skill_names import SKILL_NAME, complete_names
from cskill.languages.known import language_of
from cskill.languages.loading import Use

_OWNER_NAMES = {
    "args": "args",
    "agent": "agent",
    "llm": "llmAgent",
    "record": "record",
    "descriptor": "descriptor",
}
_SKILL_ARGUMENT = lazy_pattern(r"\b(?:executeSkill|getSkillRecord|findSkillFile)(?:\?\.)?\(\s*$")
_OPTION_VALUE = lazy_pattern(r"""(\w+)["']?\s*[:=]\s*$""")


def typing_at(context: Context, cursor: Cursor) -> Typing | None:
    """None in a comment, or in a file too large to be checked."""
    lines = context.snapshot.lines(cursor.path)
    if len(lines.text) > context.settings.limits.file_size:
        return None
    offset = lines.offset(cursor.line, cursor.column)
    typing = read_typing(lines.text, offset, language_of(cursor.path))
    return None if typing.in_prose else typing


def complete_in_code(context: Context, cursor: Cursor, typing: Typing) -> list[Completion]:
    lines = context.snapshot.lines(cursor.path)
    offset = lines.offset(cursor.line, cursor.column)
    if typing.quote:
        span = cursor.span_around(min(cursor.column, offset - typing.string_start), lines, SKILL_NAME)
        before = typing.language.completion.as_library_spells(typing.before)
        option = _OPTION_VALUE.search(before)
        if _SKILL_ARGUMENT.search(before) or (option and option[1] == "skillName"):
            return complete_names(context, span)
        if option and (values := _option_values(option[1], context.arguments_runtime)):
            return [Completion(value, "value", span) for value in values]
        typing = typing._replace(start=lines.offset(*span[:2]), end=lines.offset(*span[2:]))
    use, shape = use_at(context, cursor.path, typing), "{}"
    if (
        use is None
        and not typing.quote
        and (other := typing.language.completion.other_member_shape(typing.before))
    ):
        use, shape = use_at(context, cursor.path, typing, other), other
    if use is None:
        return []
    runtime, span = context.runtime_behind(use) or context.runtime, lines.span(typing.start, typing.end)
    written = keys_beside(typing)
    if use.owner == "parsed":
        is_quoted = bool(typing.quote) or '"' in shape
        return [
            as_completion(field, span, shape.format(field.name))
            for field in context.input_format.members(use.within)
            if field.name not in written and (is_quoted or "-" not in field.name)
        ]
    by_name: dict[str, list[Member]] = {}
    for member in _usable(context, use, runtime):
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
    if use is None and is_variable:
        use = next((it for it in context.uses if it.name == name and _gives_variable(context, it)), None)
    if use is None:
        return None
    span = context.snapshot.lines(cursor.path).span(typing.start, typing.end)
    if use.owner == "parsed":
        field = context.input_format.field((*use.within, name))
        return field and Hover(hover_text(context.input_format, field), span)
    runtime = context.runtime_behind(use) or context.runtime
    name = name if use.owner == "args" else typing.language.completion.as_library_spells(name)
    here, anywhere = ([it for it in _members(context, use, of) if it.name == name] for of in (runtime, ANY))
    owner = _OWNER_NAMES.get(use.owner, "options")
    parts = []
    for member in here or anywhere:
        joint = "" if member.signature.startswith("(") else ": "
        parts += [markdown.block(f"{owner}.{name}{joint}{member.signature}", "ts"), _meaning(member, runtime)]
    return Hover(markdown.paragraphs(*parts), span) if parts else None


def _gives_variable(context: Context, use: Use) -> bool:
    """A field of the prompt may have any name, so it counts only in `{ name }` or `name = …`."""
    if use.owner != "parsed":
        return use.owner == "args"
    line = context.snapshot.lines(use.path).line(use.span.line)
    before, after = line[: use.span.column], line[use.span.end_column :]
    is_shorthand = re.search(r"(?:^|[{,])\s*$", before) and not after.lstrip().startswith(":")
    return bool(is_shorthand or re.search(rf"(?<![\w$.]){re.escape(use.name)}\s*=[^=]", before))


def _usable(context: Context, use: Use, runtime: Runtime) -> list[Member]:
    members = _members(context, use, runtime)
    if use.owner not in ("agent", "llm"):
        return members
    usable = context.usable_members(use.owner, runtime)
    return [member for member in members if member.name in usable]


def _members(context: Context, use: Use, runtime: Runtime) -> list[Member]:
    if use.owner == "agent-option":
        return _options_of(use.method, runtime.members("agent"))
    members = runtime.members(use.owner) if use.owner in COMMON else []
    if use.owner == "args":
        origin = "The host adds this field, says `cskill.toml`."
        return [*members, *(Member(name, "unknown", origin) for name in context.settings.host_fields)]
    if use.method == "complete":
        others = (member for member in members if member.name != "responseShape")
        return [*_options_of(use.method, runtime.members("llm")), *others]
    return members


def _options_of(method: str, members: list[Member]) -> list[Member]:
    """Read from the method's signatures, so that they are written once."""
    found: dict[str, tuple[str, ...]] = {}
    for member in members:
        for name in re.findall(r"\w+", member.signature.partition("{")[2]) if member.name == method else ():
            found[name] = found.get(name, ()) + member.profiles
    return [Member(name, "option", f"An option of `{method}`.", found[name]) for name in found]


def _option_values(option: str, runtime: Runtime) -> tuple[str, ...]:
    if option == "responseShape":
        return RESPONSE_SHAPES
    # A tier in `model` throws on a version that has an option of its own for it.
    holds = runtime.certainly if option == "model" else runtime.first_with
    return MODEL_TIERS if holds(lambda profile: profile.tier_option == option) else ()


def _meaning(member: Member, runtime: Runtime) -> str:
    owners = " or ".join(member.profiles)
    if not member.profiles or runtime.certainly(lambda profile: profile.name in member.profiles):
        return member.doc
    if runtime.is_any:
        return f"In the {owners} runtime only: {member.doc}"
    return (
        f"**Not in the {runtime.name} runtime, which this skill uses.** In the {owners} runtime: {member.doc}"
    )
