"""The questions that an editor asks, and the answers."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.base.diagnostics import Diagnostic, Fix
from cskill.base.text import FILE_START, LineIndex, Span
from cskill.skills.model import Skill

ItemKind = Literal[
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

    def span_around(self, length: int, lines: LineIndex, rest: str) -> Span:
        """`length` characters before the cursor and what matches `rest` after it, to replace a whole word."""
        after = re.match(rest, lines.line(self.line)[self.column :])
        return Span(self.line, self.column - length, self.line, self.column + (after.end() if after else 0))


class Place(NamedTuple):
    path: str
    span: Span = FILE_START


class Completion(NamedTuple):
    label: str
    kind: ItemKind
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
    kind: ItemKind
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
    fixes: tuple[Diagnostic, ...] = ()
    needs_server: bool = False
    """The fix is more than its edits and moves: it drops a byte order mark, or adds an ignore pattern."""
