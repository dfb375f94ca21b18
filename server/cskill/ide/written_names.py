"""Skills' names outside code and allow-lists: in `examples.toml`, and in an orchestrator's prose."""

import re
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.ide.half_typed_toml import TURN_TABLES, toml_strings
from cskill.languages.loading import Mention
from cskill.rules.helpers.instructions import instructed_calls
from cskill.skills.examples import read_examples

_NAMING_KEYS = {
    (*turn, *keys)
    for turn in TURN_TABLES
    for keys in (("skill",), ("calls",), ("calls", "skill"), ("replies", "call"))
}
_PLAN_STEP = r"""(?:^|(?<=\\n))[ \t]*@[\w-]+[ \t]+(?:\\?["'])?(?P<step>[\w-]+)"""
_IN_A_REPLY = lazy_pattern(rf"""{_PLAN_STEP}|"tool\\?"\s*:\s*\\?"(?P<tool>[\w-]+)""", re.MULTILINE)
_IN_PROSE = lazy_pattern(
    rf"{_PLAN_STEP}|`(?P<code>[\w-]+)`"
    r"""|(?<!:)(?<!: )"(?P<quoted>[\w-]+)"(?!\s*:)"""  # Not a key or a value of JSON.
    r"|(?<![\w./$-])(?P<joined>\w+(?:-\w+)+)(?![\w/-]|\.\w)",
    re.MULTILINE,
)


def names_in_examples(context: Context) -> Iterator[Mention]:
    """The skills that are expected, that take a turn, and that a scripted planner chooses."""
    if context.skill.traits.is_skill_md:
        return
    path = read_examples(context.snapshot, context.skill).path
    lines = context.snapshot.lines(path)
    for place, start, end, _ in toml_strings(lines.text):
        keys = (*place.table, *place.keys)
        if keys in _NAMING_KEYS:
            yield Mention(lines.text[start:end], path, lines.span(start, end), "text")
        elif keys[:-1] in TURN_TABLES and keys[-1] == "replies":
            for name, at in _names(_IN_A_REPLY, lines.text[start:end]):
                yield Mention(name, path, lines.span(start + at, start + at + len(name)), "text")


def names_in_instructions(context: Context) -> Iterator[Mention]:
    """A word that nothing calls may be a field or plain English, so it counts only for a skill in reach."""
    if not context.skill.traits.plans or context.skill.is_agent:
        return
    named, path = context.other_skills.named, context.skill.descriptor_path
    allowed = {skill for it in context.mentions for skill in named(it.name)} | {context.skill}
    found: dict[Span, str] = {it.span: it.name for it in instructed_calls(context)}
    for line in (line for heading in context.descriptor.headings for line in heading.body):
        for name, at in _names(_IN_PROSE, line.text):
            if not context.mentions or not allowed.isdisjoint(named(name)):
                found[context.descriptor_span(line.offset + at, line.offset + at + len(name))] = name
    yield from (Mention(name, path, span, "text") for span, name in found.items() if named(name))


def _names(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int]]:
    return ((it[it.lastindex or 0], it.start(it.lastindex or 0)) for it in pattern.finditer(text))
