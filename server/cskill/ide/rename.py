"""Renames a skill: its folder, its title, each mention of it, and the imports that pass through it."""

import os
import re
from collections.abc import Iterator

from cskill import paths
from cskill.check.live import LiveCheck
from cskill.diagnostics import Edit, Fix, Move
from cskill.errors import UsageError
from cskill.ide.assistance import skill_file
from cskill.ide.model import Cursor
from cskill.ide.skill_names import authors_files, mention_at, mentions_of, title_span
from cskill.skill import contract
from cskill.skill.model import Skill, read_descriptor
from cskill.skill.scaffold import require_usable_name
from cskill.text import Span

_RELATIVE_PATH = re.compile(r"""(['"`])(\.\.?/[^'"`\r\n]*)\1""")


def prepare(live: LiveCheck, cursor: Cursor) -> tuple[Span, str] | None:
    """What is renamed at the cursor, and its present name."""
    found = _target(live, cursor)
    return found and (found[1], found[0].name)


def rename(live: LiveCheck, cursor: Cursor, name: str) -> Fix | None:
    found = _target(live, cursor)
    if found is None:
        return None
    snapshot, (skill, span), name = live.snapshot, found, name.strip()
    folder = paths.join(os.path.dirname(skill.folder), name)
    moves = () if name == skill.name else (Move(skill.folder, folder),)
    if moves:
        _require_free(live, skill, name, folder)
    suffix = f"-{contract.KINDS[skill.kind].record_type}"
    edits = [
        Edit(mention.path, mention.span, name + suffix * _is_long_name(mention.name, skill, suffix))
        for mention in mentions_of(live, skill)
    ]
    # A title unlike the folder's name is the author's own, unless it is the very thing being renamed.
    title, place = read_descriptor(snapshot, skill).title or "", title_span(snapshot, skill)
    is_on_title = span == place and snapshot.real(cursor.path) == snapshot.real(skill.descriptor_path)
    if place and (is_on_title or contract.normalise_name(title) == contract.normalise_name(skill.name)):
        edits.append(Edit(skill.descriptor_path, place, name))
    return Fix(f"Rename {skill.name} to {name}", False, (*edits, *_path_edits(live, skill, name)), moves)


def _target(live: LiveCheck, cursor: Cursor) -> tuple[Skill, Span] | None:
    file = skill_file(live, cursor.path)
    if file is None:
        return None
    skill = file.context.skill
    if found := mention_at(live, skill, cursor):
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
    for other in live.checker.context(skill).catalogue.named(name):
        if other.folder != skill.folder:
            raise UsageError(f"The skill in {other.folder} already answers to `{name}`.")


def _is_long_name(written: str, skill: Skill, suffix: str) -> bool:
    written = contract.normalise_name(written)
    return written.endswith(suffix) and written != contract.normalise_name(skill.name)


def _path_edits(live: LiveCheck, skill: Skill, name: str) -> Iterator[Edit]:
    """Relative paths in loaded code, as in imports, that name the skill's folder on their way."""
    snapshot = live.snapshot
    folder = paths.join(snapshot.real(os.path.dirname(skill.folder)), skill.name)
    files = {path for other in live.skills for path in authors_files(live.checker.context(other))}
    for path in sorted(files):
        data = snapshot.read(path)
        if not isinstance(data, bytes) or f"/{skill.name}".encode() not in data:
            continue
        lines = snapshot.lines(path)
        for match in _RELATIVE_PATH.finditer(lines.text):
            reached = os.path.dirname(path)
            for step in re.finditer("[^/]+", match[2]):
                reached = os.path.normpath(os.path.join(reached, step[0]))
                if reached == folder and step[0] == skill.name:
                    yield Edit(
                        path, lines.span(match.start(2) + step.start(), match.start(2) + step.end()), name
                    )
