"""Completion and hover: which kind of file the cursor is in decides who answers."""

from typing import Literal, NamedTuple

from cskill.check.live import LiveCheck
from cskill.ide import headings, members, python_names, skill_names, spec_links
from cskill.ide.model import Completion, Cursor, Hover
from cskill.rules.context import Context
from cskill.skill.specs import CODE_SUFFIXES, Spec


class SkillFile(NamedTuple):
    context: Context
    role: Literal["descriptor", "code"] | Spec


def skill_file(live: LiveCheck, path: str) -> SkillFile | None:
    """None for a file about which cskill has nothing to say."""
    snapshot, skill = live.snapshot, live.loader(path)
    if skill is None:
        return None
    context = live.checker.context(skill)
    if snapshot.real(path) == snapshot.real(skill.descriptor_path):
        return SkillFile(context, "descriptor")
    if not skill.is_code:
        return None
    if spec := spec_links.spec_at(snapshot, skill, path):
        return SkillFile(context, spec)
    return SkillFile(context, "code") if path.endswith(CODE_SUFFIXES) else None


def complete(live: LiveCheck, cursor: Cursor) -> list[Completion]:
    match skill_file(live, cursor.path):
        case SkillFile(context, Spec() as spec):
            return spec_links.complete_in_spec(live.snapshot, context.skill, spec, cursor)
        case SkillFile(context, "descriptor"):
            return headings.complete_in_descriptor(live, context, cursor)
        case SkillFile(context, "code") if typing := members.typing_at(context, cursor):
            ours = members.complete_in_code(live, context, cursor, typing)
            # Where a keyword argument may go, so may any expression.
            if typing.is_python and all((item.text or "").endswith("=") for item in ours):
                return ours + python_names.complete_in_python(cursor, typing)
            return ours
    return []


def hover(live: LiveCheck, cursor: Cursor) -> Hover | None:
    file = skill_file(live, cursor.path)
    if file and (named := skill_names.hover_name(live, file.context.skill, cursor)):
        return named
    match file:
        case SkillFile(context, Spec() as spec):
            return spec_links.hover_in_spec(live.snapshot, context.skill, spec, cursor)
        case SkillFile(context, "descriptor"):
            return headings.hover_heading(context, cursor)
        case SkillFile(context, "code") if typing := members.typing_at(context, cursor):
            ours = members.hover_in_code(context, cursor, typing)
            return ours or (python_names.hover_in_python(cursor, typing) if typing.is_python else None)
    return None
