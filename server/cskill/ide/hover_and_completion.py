"""Completion and hover: which kind of file the cursor is in decides who answers."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cskill.analysis.context import Context
from cskill.check.live import LiveCheck
from cskill.contract import CODE_SUFFIXES
from cskill.ide import headings, markdown, members, python_names, skill_names, spec_links
from cskill.ide.example_keys import complete_in_examples, examples_owner, hover_in_examples
from cskill.ide.fields.describing import hover_text
from cskill.ide.fields.in_examples import prompt_at
from cskill.ide.fields.prompts import complete_in_prompt
from cskill.ide.fields.subjects import contexts_loading, subjects_at
from cskill.ide.model import Completion, Cursor, Hover
from cskill.skills.specs import Spec


class SkillFile(NamedTuple):
    context: Context
    role: Literal["descriptor", "code", "examples"] | Spec


def skill_file(live: LiveCheck, path: str) -> SkillFile | None:
    """None for a file about which cskill has nothing to say."""
    if tested := examples_owner(live, path):
        return SkillFile(live.checker.context(tested), "examples")
    snapshot, skill = live.snapshot, live.loader(path)
    if skill is None:
        return None
    context = live.checker.context(skill)
    if snapshot.real(path) == snapshot.real(skill.descriptor_path):
        return SkillFile(context, "descriptor")
    if not skill.traits.has_code:
        return None
    if spec := spec_links.spec_at(snapshot, skill, path):
        return SkillFile(context, spec)
    return SkillFile(context, "code") if path.endswith(CODE_SUFFIXES) else None


def skill_md_context(live: LiveCheck, path: str) -> Context | None:
    """The `SKILL.md` skill that holds a file. Only then are its features imported."""
    skill = live.owner(path)
    return live.checker.context(skill) if skill and skill.traits.is_skill_md else None


def complete(live: LiveCheck, cursor: Cursor) -> list[Completion]:
    if skill := examples_owner(live, cursor.path):
        if found := prompt_at(live, skill, cursor):
            return complete_in_prompt(live.checker.context(found[0]), *found[1:])
        return complete_in_examples(live, skill, cursor)
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import completion

        return completion.complete(skill_md, cursor)
    match skill_file(live, cursor.path):
        case SkillFile(context, Spec() as spec):
            return spec_links.complete_in_spec(live.snapshot, context.skill, spec, cursor)
        case SkillFile(context, "descriptor"):
            return headings.complete_in_descriptor(context, cursor)
        case SkillFile(context, "code") if typing := members.typing_at(context, cursor):
            answers = (members.complete_in_code(it, cursor, typing) for it in _passing(live, context, cursor))
            ours = next(filter(None, answers), [])
            # Where a keyword argument may go, so may any expression.
            if all((item.text or "").endswith("=") for item in ours):
                return ours + python_names.complete_in_python(cursor, typing)
            return ours
    return []


def hover(live: LiveCheck, cursor: Cursor) -> Hover | None:
    if subjects := subjects_at(live, cursor):
        texts = dict.fromkeys(hover_text(it.context.input_format, it.field) for it in subjects)
        return Hover(markdown.paragraphs(*texts), subjects[0].span)
    if skill := examples_owner(live, cursor.path):
        named = skill_names.hover_name(live.checker.context(skill), cursor)
        return named or hover_in_examples(live, skill, cursor)
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import hover

        return hover.hover(skill_md, cursor)
    file = skill_file(live, cursor.path)
    if file and (named := skill_names.hover_name(file.context, cursor)):
        return named
    match file:
        case SkillFile(context, Spec() as spec):
            return spec_links.hover_in_spec(live.snapshot, context.skill, spec, cursor)
        case SkillFile(context, "descriptor"):
            return headings.hover_heading(context, cursor)
        case SkillFile(context, "code") if typing := members.typing_at(context, cursor):
            ours = members.hover_in_code(context, cursor, typing)
            return ours or python_names.hover_in_python(cursor, typing)
    return None


def _passing(live: LiveCheck, context: Context, cursor: Cursor) -> Iterator[Context]:
    """This skill, and then the others that hand a shared helper a part of their prompt."""
    yield context
    real = live.snapshot.real(cursor.path)
    for other in contexts_loading(live, cursor.path):
        entered = other.loading.facts.entered if other.loading.facts and other.skill != context.skill else ()
        if any(it.path == real and it.value.innermost.owner == "parsed" for it in entered):
            yield other
