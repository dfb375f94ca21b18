"""The field at the cursor."""

from typing import Literal, NamedTuple

from cskill.analysis.context import Context
from cskill.base.text import Span
from cskill.check.live import LiveCheck
from cskill.contract import CODE_SUFFIXES
from cskill.ide.example_keys import examples_owner
from cskill.ide.fields.in_examples import prompt_at
from cskill.ide.fields.places import described_at
from cskill.ide.fields.prompts import Prompt
from cskill.ide.model import Cursor
from cskill.skills.input_format.model import Field


class Subject(NamedTuple):
    context: Context
    field: Field
    span: Span
    side: Literal["descriptor", "code", "key", "value"]
    """The last two are in a prompt."""


def subjects_at(live: LiveCheck, cursor: Cursor) -> list[Subject]:
    """One read may serve several fields, and in a shared helper several skills."""
    real = live.snapshot.real
    if owner := examples_owner(live, cursor.path):
        if (found := prompt_at(live, owner, cursor)) is None:
            return []
        context = live.checker.context(found[0])
        named = subject_in_prompt(context, *found[1:])
        return [named] if named else []
    if cursor.path.endswith(CODE_SUFFIXES):
        return [
            Subject(context, field, use.span, "code")
            for context in contexts_loading(live, cursor.path)
            for use in context.uses
            if use.owner == "parsed" and use.span.holds(cursor.line, cursor.column)
            if real(use.path) == real(cursor.path)
            if (field := context.input_format.field(use.keys))
        ]
    skill = live.owner(cursor.path)
    if skill is None or not skill.traits.has_code or real(skill.descriptor_path) != real(cursor.path):
        return []
    context = live.checker.context(skill)
    return [
        Subject(context, field, place.span, "descriptor")
        for field, place in described_at(context)
        if place.span.holds(cursor.line, cursor.column)
    ]


def subject_in_prompt(context: Context, prompt: Prompt, offset: int) -> Subject | None:
    """The field whose key, or one of whose listed values, is at this place of the prompt's file."""
    if (at := prompt.index_at(offset)) is None:
        return None
    for word in prompt.words():
        if word.offset <= at <= word.offset + len(word.text):
            field = context.input_format.field((*word.within, word.text) if word.is_key else word.within)
            if field and (word.is_key or word.text in (value.text for value in field.values)):
                span = prompt.span(word.offset, len(word.text))
                return Subject(context, field, span, "key" if word.is_key else "value")
    return None


def contexts_loading(live: LiveCheck, path: str) -> list[Context]:
    """The file's own skill comes first."""
    real = live.snapshot.real(path)
    skills = [live.owner(path), *(skill for skill, files in live.loaded.items() if real in files)]
    return [live.checker.context(it) for it in dict.fromkeys(skills) if it and it.traits.has_code]
