"""What a check reports, as plain data that every front can show."""

from typing import Literal, NamedTuple

from cskill.base.text import Span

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
    unmarks: tuple[str, ...] = ()
    """Files that lose their byte order mark, which lies outside every span."""
    folder_moves: tuple[Move, ...] = ()
    """Folders that move as they are, with their modes and empty folders. `moves` has their files."""

    @property
    def files(self) -> list[str]:
        """Each path that it edits, moves or moves to."""
        moved = (end for move in self.moves for end in move)
        return [*(edit.path for edit in self.edits), *self.unmarks, *moved]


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
    involves: tuple[str, ...] = ()
    """Other files, present or not, in which the fault may be fixed."""
    subject: str = ""
    """The name or the specifier at fault, where that is known."""
    cause: str = ""
    """What is wrong, without advice or the way there. Those that tell of one fault have the same."""
    is_echo: bool = False
    """It only repeats the last of `related`, on an import that leads there."""
    is_unproved: bool = False
    """It seems to stop the load, and is a warning only for want of proof."""
