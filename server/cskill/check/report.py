"""What one check found, and its form as plain values for storing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cskill.base.diagnostics import Diagnostic, Edit, Fix, Move, Related
from cskill.base.text import Span
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill


class Report(NamedTuple):
    skills: list[Skill]
    diagnostics: list[Diagnostic]
    notes: list[str]

    @property
    def in_order(self) -> list[Diagnostic]:
        return sorted(self.diagnostics, key=lambda found: (found.path, found.span, found.rule))


class Fixed(NamedTuple):
    applied: Sequence[Diagnostic] = ()
    """Each diagnostic whose first fix was applied, at its place before the fix."""
    patch: str | None = None
    """The changes, where they were not written."""
    notes: Sequence[str] = ()


def without_repeats(snapshot: Snapshot, skills: list[Skill], found: list[Diagnostic]) -> list[Diagnostic]:
    """A `SKILL.md` skill is often linked into each agent's folder. Each of its faults is told once.

    Errors stay, as each decides the state of its skill.
    """
    shared = {skill.folder for skill in skills if skill.traits.is_skill_md}
    kept: dict[object, Diagnostic] = {}
    for number, it in enumerate(found):
        real = snapshot.real(it.path) if it.skill in shared and it.severity != "error" else None
        key = (real, it.span, it.rule, it.severity, it.message) if real else number
        if key not in kept or it.path == real:
            kept[key] = it
    return list(kept.values())


def plain(value: Any) -> Any:
    """Named tuples and lists as bare tuples, which `marshal` takes."""
    return tuple(map(plain, value)) if isinstance(value, tuple | list) else value


def diagnostic_from(fields: Any) -> Diagnostic:
    found = Diagnostic(*fields)
    return found._replace(
        span=Span(*found.span),
        related=tuple(Related(path, Span(*span), message) for path, span, message in found.related),
        fixes=tuple(
            Fix(
                title,
                is_safe,
                tuple(Edit(path, Span(*span), text) for path, span, text in edits),
                tuple(Move(*move) for move in moves),
                unmarks,
                tuple(Move(*move) for move in folder_moves),
            )
            for title, is_safe, edits, moves, unmarks, folder_moves in found.fixes
        ),
    )
