"""The skills that an orchestrator tells its planner to call. Prose is not code, so it takes a verb."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.text import Span
from cskill.skills.kind import Section
from cskill.skills.kinds import orchestrator

_CALL = re.compile(
    r"(?i)\b(?P<verb>call|invoke|execute|run|use|using|via)\s+(?:the\s+)?(?P<noun>(?:skill|tool)\s+)?"
    r"""(?P<quote>[`"']|\*\*)?(?P<name>[a-z]\w*(?:-\w+)*)(?![\w/-]|\.\w)[`"'*]*(?P<after>\s+(?:skill|tool)\b)?"""
)
_DENIAL = re.compile(r"(?i)\b(not|never|no|avoid|without|instead of|rather than|e\.g\.|such as)\b|n't\b")


class Instruction(NamedTuple):
    name: str
    span: Span
    is_marked: bool
    """Quotes or the word "skill" show that it is a name."""
    allow_lists: tuple[Section, ...]
    """The first of these that is there applies."""


def instructed_calls(context: Context) -> Iterator[Instruction]:
    descriptor = context.descriptor
    sections = {
        orchestrator.INSTRUCTIONS: (orchestrator.ALLOWED,),
        orchestrator.PREPARATION: (orchestrator.ALLOWED_IN_PREPARATION, orchestrator.ALLOWED),
    }
    for section, allow_lists in sections.items() if context.skill.traits.plans else ():
        key = descriptor.first_key(section.keys)
        for line in descriptor.lines_of(key) if key else ():
            for call in _CALL.finditer(line.text):
                sentence = re.split(r"[.;!?] ", line.text[: call.start()])[-1]
                name, is_marked = call["name"], bool(call["quote"] or call["noun"] or call["after"])
                # "Use search" may be plain English, but "call search" and "use web-search" are not.
                is_plain_word = "-" not in name and call["verb"].lower() not in ("call", "invoke")
                if not _DENIAL.search(sentence) and (is_marked or not is_plain_word):
                    start = line.offset + call.start("name")
                    yield Instruction(
                        name, context.descriptor_span(start, start + len(name)), is_marked, allow_lists
                    )
