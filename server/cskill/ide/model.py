"""The questions that an editor asks, and the answers."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.diagnostics import Diagnostic, Fix
from cskill.skill.model import Skill
from cskill.text import FILE_START, Span

Kind = Literal[
    "class",
    "field",
    "file",
    "function",
    "heading",
    "keyword",
    "method",
    "module",
    "skill",
    "value",
    "variable",
]


class Cursor(NamedTuple):
    path: str
    line: int
    column: int

    def span_back(self, length: int) -> Span:
        """The characters just before the cursor."""
        return Span(self.line, self.column - length, self.line, self.column)


class Place(NamedTuple):
    path: str
    span: Span = FILE_START


class Completion(NamedTuple):
    label: str
    kind: Kind
    span: Span
    """What the label replaces."""
    detail: str = ""
    documentation: str = ""
    """Markdown."""
    text: str | None = None
    """What to insert, if not the label."""


class Hover(NamedTuple):
    markdown: str
    span: Span


class Symbol(NamedTuple):
    name: str
    kind: Kind
    path: str
    span: Span
    selection: Span
    detail: str = ""
    children: tuple["Symbol", ...] = ()


class Invocation(NamedTuple):
    """One of the server's commands, applied to a skill."""

    title: str
    command: str
    skill: Skill
    arguments: Mapping[str, object] = {}


class Lens(NamedTuple):
    span: Span
    invocation: Invocation


class Action(NamedTuple):
    effect: Fix | Invocation
    mends: tuple[Diagnostic, ...] = ()
