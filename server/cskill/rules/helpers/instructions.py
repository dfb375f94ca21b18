"""The skills that an orchestrator tells its planner to call. Prose is not code, so it takes a verb."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import Span
from cskill.skills.allow_lists import allowed_names
from cskill.skills.kind import Section
from cskill.skills.kinds import orchestrator

_CALL = lazy_pattern(
    r"(?i)\b(?P<verb>call|invoke|execute|run|use|using|via)\s+(?:the\s+)?(?P<noun>(?:skill|tool)\s+)?"
    r"""(?P<quote>[`"']|\*\*)?(?P<name>[a-z]\w*(?:-\w+)*)(?![\w/-]|\.\w)[`"'*]*(?P<after>\s+(?:skill|tool)\b)?"""
)
_DENIAL = lazy_pattern(r"(?i)\b(not|never|no|avoid|without|instead of|rather than|e\.g\.|such as)\b|n't\b")
_HYPHENATED = lazy_pattern(r"[a-z][a-z0-9]+(-[a-z][a-z0-9]*)+")
_ENGLISH = lazy_pattern(
    r"(non|self|sub|multi|pre|re|plain|third|best|most|well|built|follow|one|high|low|real|dry)-.*"
    r"|.*-(case|only|based|level|specific|related|style|like|free|safe|up|in|out|back|\w+ed|\w+ing|\w+able)"
    r"|.*-(by|of|to)-(step|thought|end|date)"
)
"""Hyphenated words that are adjectives or terms, such as "read-only" and "kebab-case"."""
_AFTER_A_NAME = lazy_pattern(
    r"\s*($|[.,;:!?()])|\s+([a-z]+[A-Z]"
    r"|(to|with|for|on|and|or|then|if|when|once|again|exactly|only|first|before|after|using)\b)"
)
"""Any other word may be the noun that it describes, as in "call legacy-api endpoints"."""
_DOUBT = lazy_pattern(r"(?i)\b(available|exists?|installed|offered|for example)\b")


class Instruction(NamedTuple):
    name: str
    span: Span
    is_marked: bool
    """Quotes or the word "skill" show that it is a name."""
    allow_lists: tuple[Section, ...]
    """The first of these that is there applies."""
    call: re.Match[str]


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
                        name, context.descriptor_span(start, start + len(name)), is_marked, allow_lists, call
                    )


def means_a_skill(context: Context, instruction: Instruction) -> bool:
    """Whether a name that no skill has can hardly be a word, a program or one of a skill's operations."""
    name, call, descriptor = instruction.name, instruction.call, context.descriptor
    before, after = call.string[: call.start()], call.string[call.end() :]
    sentence = re.split(r"[.;!?] ", before)[-1] + re.split(r"[.;!?] ", after)[0]
    agents = descriptor.sections.get(descriptor.first_key(orchestrator.AGENTS) or "", "")
    if name in (*orchestrator.SESSION_TOOLS, *re.findall(r"[\w-]+", agents)) or _DOUBT.search(sentence):
        return False
    if any(it.text == name for it in allowed_names(descriptor, orchestrator.KIND.skill_lists)):
        return True
    # "Call orders using add-line" and "call add-line of orders" speak of an operation.
    owners = re.findall(r"([\w-]+)[`\"'*]*\s+(?:skill\s+)?(?:to\s+)?$", before)
    owners += re.findall(r"^\s+(?:of|on|in|from|via|through|using)\s+(?:the\s+)?[`\"'*]*([\w-]+)", after)
    if any(map(context.other_skills.named, owners)):
        return False
    verb, noun = call["verb"].lower(), (call["noun"] or call["after"] or "").strip().lower()
    is_code = call["quote"] == "`"
    is_hyphenated = bool(_HYPHENATED.fullmatch(name)) and not _ENGLISH.fullmatch(name)
    is_call = verb in ("call", "invoke")
    if not (call["after"] or _AFTER_A_NAME.match(after)):
        return False
    if noun == "skill" or (noun and is_call):
        return is_code or is_hyphenated
    if not is_hyphenated:
        is_word = name.isalpha() and name.islower()
        return is_call and is_code and is_word and after.startswith(" with ") and _calls_in_code(context)
    if (
        is_call
        or re.match(r" [a-z]+[A-Z]", after)
        or (is_code and (verb == "execute" or after[:4] == " to "))
    ):
        return True
    # "Use" and "run" take many objects, so the name needs a relative, as `order-total` has in `order-list`.
    first, *_, last = name.split("-")
    others = (skill.name for skill in context.other_skills.skills)
    return any(other.startswith(f"{first}-") or other.endswith(f"-{last}") for other in others)


def _calls_in_code(context: Context) -> bool:
    """Whether this author marks the names of real skills as code."""
    return any(
        it.call["quote"] == "`" and context.other_skills.named(it.name) for it in instructed_calls(context)
    )
