"""What a check reports, as plain data that every front can show."""

from typing import Literal, NamedTuple

from cskill.text import Span

Severity = Literal["error", "warning", "info", "hint"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info", "hint")


class Edit(NamedTuple):
    path: str
    span: Span
    text: str


class Move(NamedTuple):
    source: str
    target: str


class Fix(NamedTuple):
    """Edits are made first, at the files' old paths; then files move. A move never replaces a file."""

    title: str
    safe: bool
    edits: tuple[Edit, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def files(self) -> list[str]:
        """Each path that it edits, moves or moves to."""
        return [*(edit.path for edit in self.edits), *(end for move in self.moves for end in move)]


class Related(NamedTuple):
    path: str
    span: Span
    message: str


class Diagnostic(NamedTuple):
    rule: str
    severity: Severity
    message: str
    skill: str
    """The folder of the skill that it affects."""
    path: str
    span: Span
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
