"""What one check found, and its form as plain values for storing."""

from typing import Any, NamedTuple

from cskill.diagnostics import Diagnostic, Edit, Fix, Move, Related
from cskill.skill.model import Skill
from cskill.text import Span


class Report(NamedTuple):
    skills: list[Skill]
    diagnostics: list[Diagnostic]
    notes: list[str]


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
            )
            for title, is_safe, edits, moves in found.fixes
        ),
    )
