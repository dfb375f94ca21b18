"""Rename: finds what the cursor is on, or what the editor moves, and who can rename that."""

from collections.abc import Sequence

from cskill.base.diagnostics import Edit, Fix, Move
from cskill.base.text import Span
from cskill.check.live import LiveCheck
from cskill.ide import skill_rename
from cskill.ide.fields import rename as fields
from cskill.ide.fields.subjects import Subject, subjects_at
from cskill.ide.hover_and_completion import skill_file, skill_md_context
from cskill.ide.model import Cursor, Place
from cskill.ide.skill_names import mention_at, title_span
from cskill.skills.discovery import at_real_path
from cskill.skills.model import Skill


def prepare(live: LiveCheck, cursor: Cursor) -> tuple[Span, str] | None:
    """What is renamed at the cursor, and its present name."""
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import rename as bundled_files

        if bundled := bundled_files.prepare(skill_md, cursor):
            return bundled
    if field := _field_at(live, cursor):
        return field.span, field.field.name
    found = _skill_at(live, cursor)
    return found and (found[1], found[0].name)


def rename(live: LiveCheck, cursor: Cursor, name: str) -> tuple[Fix, str | None] | None:
    """The change, and a warning if the old name is left anywhere."""
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import rename as bundled_files

        if bundled := bundled_files.rename(skill_md, cursor, name):
            return bundled
    if field := _field_at(live, cursor):
        return fields.rename(live, field, name.strip())
    found = _skill_at(live, cursor)
    return found and skill_rename.rename_skill(live, found[0], name.strip(), Place(cursor.path, found[1]))


def edits_before_move(live: LiveCheck, move: Move) -> tuple[Sequence[Edit], str | None]:
    """What keeps names and paths true when the editor moves a skill, or a file of a `SKILL.md` skill."""
    skill = live.owner(move.source)
    if skill and live.snapshot.real(skill.folder) == live.snapshot.real(move.source):
        return skill_rename.edits_before_move(live, skill._replace(folder=move.source), move)
    if (skill_md := skill_md_context(live, move.source)) is None:
        return (), None
    from cskill.ide.agent_skills import rename as bundled_files

    return bundled_files.edits_before_move(skill_md, move), None


def _field_at(live: LiveCheck, cursor: Cursor) -> Subject | None:
    return next((it for it in subjects_at(live, cursor) if it.side != "value"), None)


def _skill_at(live: LiveCheck, cursor: Cursor) -> tuple[Skill, Span] | None:
    file = skill_file(live, cursor.path)
    if file is None:
        return None
    skill = file.context.skill
    if skill.traits.is_skill_md:
        from cskill.ide.agent_skills.own_name import stated_names

        # It is often linked into each agent's folder, and it is not a link that the user means to rename.
        skill = at_real_path(live.snapshot, skill)
        title = next((it for _, it in stated_names(live.snapshot, skill) if it.line == cursor.line), None)
    elif found := mention_at(file.context, cursor):
        mention, named = found
        return (named[0], mention.span) if named else None
    else:
        title = title_span(live.snapshot, skill)
    return (skill, title) if title and file.role == "descriptor" and title.line == cursor.line else None
