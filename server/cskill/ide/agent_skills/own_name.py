"""Where a `SKILL.md` skill states its name, and where a plugin lists it."""

import os
import re
from collections.abc import Iterator

from cskill.agent_skills.front_matter import find_front_matter
from cskill.agent_skills.manifests import listed_at
from cskill.agent_skills.plugins import defined_in
from cskill.agent_skills.searching import folders_up
from cskill.base import paths
from cskill.base.diagnostics import Edit, Move
from cskill.base.text import Span
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill


def stated_names(snapshot: Snapshot, skill: Skill) -> list[tuple[str, Span]]:
    """The value of `name`, without its quotes. Some files have that key in two spellings."""
    lines, names = snapshot.lines(skill.descriptor_path), []
    front = find_front_matter(lines)
    for entry in front.named("name") if front else ():
        start, end = lines.offset(*entry.value_span[:2]), lines.offset(*entry.value_span[2:])
        if entry.meant and (at := lines.text.find(entry.meant, start, end)) >= 0:
            names.append((entry.meant, lines.span(at, at + len(entry.meant))))
    return names


def own_names(snapshot: Snapshot, skill: Skill) -> list[tuple[str, Span]]:
    """Those, and a title that is the folder's name to the letter."""
    lines = snapshot.lines(skill.descriptor_path)
    title = re.search(rf"(?m)^# +({re.escape(skill.name)})[ \t\r]*$", lines.text)
    return stated_names(snapshot, skill) + ([(title[1], lines.span(*title.span(1)))] if title else [])


def manifest_edits(snapshot: Snapshot, move: Move) -> Iterator[Edit]:
    """A marketplace's paths start at each entry's own source."""
    old, new = map(os.path.basename, move)
    defined = (defined_in(snapshot, folder) for folder in folders_up(snapshot, move.source))
    for part in (part for by_top in defined for parts in by_top.values() for part in parts):
        written, path = part.listed.get(move.source, ""), paths.join(part.folder, part.manifest)
        span = listed_at(snapshot, part, written)
        if (
            span
            and (at := snapshot.lines(path).line(span.line).rfind(old, span.column, span.end_column)) >= 0
        ):
            yield Edit(path, Span(span.line, at, span.line, at + len(old)), new)
