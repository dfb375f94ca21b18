"""Renames a skill: its folder, its title, each mention of it, and the imports that pass through it."""

import os
import re
from collections.abc import Iterator

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.base.errors import UsageError
from cskill.base.text import Span
from cskill.check.live import LiveCheck
from cskill.files.snapshot import Snapshot
from cskill.ide import leftovers
from cskill.ide.fields import rename as fields
from cskill.ide.fields.subjects import Subject, subjects_at
from cskill.ide.hover_and_completion import skill_file, skill_md_context
from cskill.ide.model import Cursor, Place
from cskill.ide.skill_names import authors_files, contexts_around, mention_at, mentions_of, title_span
from cskill.settings.project import FILE_NAME
from cskill.skills.descriptor import read_descriptor
from cskill.skills.discovery import project_root
from cskill.skills.model import Skill
from cskill.skills.naming import require_usable_name

_SETTINGS = ("package.json", FILE_NAME, ".gitignore")
_RELATIVE_PATH = re.compile(r"""(['"`])(\.\.?/[^'"`\r\n]*)\1""")


def prepare(live: LiveCheck, cursor: Cursor) -> tuple[Span, str] | None:
    """What is renamed at the cursor, and its present name."""
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import rename as bundled_files

        if bundled := bundled_files.prepare(skill_md, cursor):
            return bundled
    if field := _field_at(live, cursor):
        return field.span, field.field.name
    found = _target(live, cursor)
    return found and (found[1], found[0].name)


def rename(live: LiveCheck, cursor: Cursor, name: str) -> tuple[Fix, str | None] | None:
    """The change, and a warning if the old name is left anywhere."""
    if skill_md := skill_md_context(live, cursor.path):
        from cskill.ide.agent_skills import rename as bundled_files

        if bundled := bundled_files.rename(skill_md, cursor, name):
            return bundled
    if field := _field_at(live, cursor):
        return fields.rename(live, field, name.strip())
    found = _target(live, cursor)
    if found is None:
        return None
    snapshot, (skill, span), name = live.snapshot, found, name.strip()
    folder = paths.join(os.path.dirname(skill.folder), name)
    moves = () if name == skill.name else (Move(skill.folder, folder),)
    if moves:
        _require_free(live, skill, name, folder)
    suffix = f"-{skill.traits.record_type}"
    edits = [
        Edit(mention.path, mention.span, name + suffix * _is_long_name(mention.name, skill, suffix))
        for mention in mentions_of(live, skill)
    ]
    # A title unlike the folder's name is the author's own, unless it is the very thing being renamed.
    title, place = read_descriptor(snapshot, skill).title or "", title_span(snapshot, skill)
    is_on_title = span == place and snapshot.real(cursor.path) == snapshot.real(skill.descriptor_path)
    if place and (is_on_title or contract.normalise_name(title) == contract.normalise_name(skill.name)):
        edits.append(Edit(skill.descriptor_path, place, name))
    files = _files_that_may_name(live, skill)
    edits += _path_edits(snapshot, files, skill, name)
    spelled = _spelled(snapshot, files if moves else [], skill.name)
    warning = leftovers.warning(snapshot, skill, skill.name, "skill", spelled, edits)
    return Fix(f"Rename {skill.name} to {name}", False, tuple(edits), moves), warning


def edits_before_move(live: LiveCheck, move: Move) -> list[Edit]:
    """What keeps the text of a `SKILL.md` skill true when the editor moves one of its files."""
    if (skill_md := skill_md_context(live, move.source)) is None:
        return []
    from cskill.ide.agent_skills import rename as bundled_files

    return bundled_files.edits_before_move(skill_md, move)


def _field_at(live: LiveCheck, cursor: Cursor) -> Subject | None:
    return next((it for it in subjects_at(live, cursor) if it.side != "value"), None)


def _target(live: LiveCheck, cursor: Cursor) -> tuple[Skill, Span] | None:
    file = skill_file(live, cursor.path)
    if file is None:
        return None
    skill = file.context.skill
    if found := mention_at(file.context, cursor):
        mention, named = found
        return (named[0], mention.span) if named else None
    title = title_span(live.snapshot, skill) if file.role == "descriptor" else None
    return (skill, title) if title and title.line == cursor.line else None


def _require_free(live: LiveCheck, skill: Skill, name: str, folder: str) -> None:
    require_usable_name(name)
    # On a disk that ignores letter case, a change of case finds the skill's own folder.
    is_taken = name in live.snapshot.names(os.path.dirname(folder))
    if is_taken or (live.snapshot.kind(folder) and name.lower() != skill.name.lower()):
        raise UsageError(f"There is already a `{name}` beside `{skill.name}`.")
    for other in live.checker.context(skill).other_skills.named(name):
        if other.folder != skill.folder:
            raise UsageError(f"The skill in {other.folder} already answers to `{name}`.")


def _is_long_name(written: str, skill: Skill, suffix: str) -> bool:
    written = contract.normalise_name(written)
    return written.endswith(suffix) and written != contract.normalise_name(skill.name)


def _files_that_may_name(live: LiveCheck, skill: Skill) -> list[str]:
    """Code, examples, and the settings in and above skills."""
    snapshot = live.snapshot
    files: set[str] = set()
    folders: set[str] = set()
    for context in contexts_around(live, skill):
        files.update(authors_files(context), [context.skill.path(contract.EXAMPLES)])
        root = project_root(snapshot, context.skill)
        folders.update(
            above for above in paths.ancestors(context.skill.folder) if paths.is_within(above, root)
        )
    files.update(paths.join(folder, name) for folder in folders for name in _SETTINGS)
    word = skill.name.encode("utf-8", "replace")
    read = {snapshot.real(path): snapshot.read(path) for path in files}
    return sorted(path for path, data in read.items() if isinstance(data, bytes) and word in data)


def _spelled(snapshot: Snapshot, files: list[str], name: str) -> Iterator[Place]:
    """The name as a whole string or a step of a path."""
    written = re.compile(rf"""(?m)(?<=['"`/]){re.escape(name)}(?=['"`/\r]|$)""")
    for path in files:
        lines = snapshot.lines(path)
        yield from (Place(path, lines.span(*match.span())) for match in written.finditer(lines.text))


def _path_edits(snapshot: Snapshot, files: list[str], skill: Skill, name: str) -> Iterator[Edit]:
    """Relative paths, as in imports, that name the skill's folder on their way."""
    folder = paths.join(snapshot.real(os.path.dirname(skill.folder)), skill.name)
    for path in files:
        lines = snapshot.lines(path)
        for match in _RELATIVE_PATH.finditer(lines.text):
            reached = os.path.dirname(path)
            for step in re.finditer("[^/]+", match[2]):
                reached = os.path.normpath(os.path.join(reached, step[0]))
                if reached == folder and step[0] == skill.name:
                    yield Edit(
                        path, lines.span(match.start(2) + step.start(), match.start(2) + step.end()), name
                    )
