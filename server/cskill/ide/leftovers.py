"""What a rename leaves: places that spell the old name, but cannot be told to mean the same thing."""

from collections.abc import Iterable

from cskill.base import paths
from cskill.base.diagnostics import Edit
from cskill.base.text import first_of
from cskill.files.snapshot import Snapshot
from cskill.ide.model import Place
from cskill.skills.discovery import project_root
from cskill.skills.model import Skill

_MAX_LISTED = 8


def shown(snapshot: Snapshot, skill: Skill, path: str, line: int) -> str:
    root = snapshot.real(project_root(snapshot, skill))
    return f"{paths.relative(snapshot.real(path), root)}:{line + 1}"


def warning(
    snapshot: Snapshot, skill: Skill, name: str, what: str, spelled: Iterable[Place], edits: Iterable[Edit]
) -> str | None:
    edited = {(snapshot.real(edit.path), edit.span) for edit in edits}
    left = (it for it in spelled if (snapshot.real(it.path), it.span) not in edited)
    places = list(dict.fromkeys(shown(snapshot, skill, path, span.line) for path, span in left))
    listed = first_of(places, _MAX_LISTED)
    return f"`{name}` was left in {listed}. Change it there if it means the {what}." if places else None
