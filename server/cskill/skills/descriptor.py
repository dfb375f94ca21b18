"""Descriptors, read exactly as the runtime's parser reads them. It is not CommonMark."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill

JS_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What JavaScript's `trim` removes, which differs from Python's `strip`."""

_NOT_KEY = lazy_pattern(r"[^a-z0-9]+")
_FENCE = lazy_pattern(r"(`{3,})[^`]*$|(~{3,})")


class Line(NamedTuple):
    offset: int
    text: str

    @property
    def end(self) -> int:
        return self.offset + len(self.text)


class Heading(NamedTuple):
    line: Line
    level: int
    text: str
    key: str
    fenced: bool
    """Inside a code fence: a heading to the runtime, though not to a reader."""
    source: str
    """The whole text. The body is split on demand, as thousands of descriptors stay in memory."""
    end: int
    """Of the body."""

    @property
    def body(self) -> list[Line]:
        lines = split_lines(self.source[self.line.offset : self.end])
        return [Line(self.line.offset + offset, text) for offset, text in lines][1:]


class Descriptor(NamedTuple):
    title: str | None
    headings: list[Heading]
    sections: dict[str, str]
    """The text under each key. An empty section does not exist."""

    def first_key(self, keys: tuple[str, ...]) -> str | None:
        """Of the keys that a section may have, the one that the runtime reads."""
        return next((key for key in keys if key in self.sections), None)

    def lines_of(self, key: str) -> list[Line]:
        return [line for heading in self.headings if heading.key == key for line in heading.body]


def section_key(heading: str) -> str:
    return _NOT_KEY.sub("-", heading.lower()).strip("-")


def split_lines(text: str) -> Iterator[Line]:
    """Lines as the runtime splits them: at LF or CRLF, never at a lone CR."""
    offset = 0
    for raw in text.split("\n"):
        yield Line(offset, raw.removesuffix("\r"))
        offset += len(raw) + 1


def parse_descriptor(text: str) -> Descriptor:
    title = None
    starts: list[tuple[Line, int, str, str, bool]] = []
    bodies: dict[str, list[str]] = {}
    body: list[str] = []
    fence = ""
    for line in split_lines(text):
        trimmed = line.text.strip(JS_SPACE)
        if trimmed.startswith("#") and (found := _heading(trimmed)):
            level, words = found
            key = section_key(words)
            starts.append((line, level, words, key, bool(fence)))
            body = bodies.setdefault(key, []) if key else []
            if level == 1 and title is None:
                title = words
            continue
        if trimmed.startswith(("```", "~~~")):
            fence = fence_after(trimmed, fence)
        body.append(line.text)
    ends = [*(start[0].offset - 1 for start in starts[1:]), len(text)]
    sections = {key: whole for key, lines in bodies.items() if (whole := "\n".join(lines).strip(JS_SPACE))}
    return Descriptor(
        title, [Heading(*start, text, end) for start, end in zip(starts, ends, strict=False)], sections
    )


def markdown_comments(text: str) -> Iterator[tuple[int, int]]:
    """Where each `<!-- … -->` starts and ends, outside fences and code spans."""
    fence, prose = "", []
    for line in text.split("\n"):
        if line.strip().startswith(("```", "~~~")):
            fence = fence_after(line.strip(), fence)
        prose.append(" " * len(line) if fence else line)
    for match in re.finditer(r"(`++)[^\n]*?\1|(<!--(?s:.*?)(?:-->|\Z))", "\n".join(prose)):
        if match[2]:
            yield match.span()


def _heading(trimmed: str) -> tuple[int, str] | None:
    rest = trimmed.lstrip("#")
    level = len(trimmed) - len(rest)
    words = rest.strip(JS_SPACE)
    if level == 1:
        return (1, words) if rest and rest[0] in JS_SPACE else None
    # The runtime's pattern needs one character after `##`, and its `.` stops at any line terminator.
    if len(trimmed) == 2 or any(terminator in words for terminator in "\r\u2028\u2029"):
        return None
    return level, words


def fence_after(trimmed: str, open_fence: str) -> str:
    """The fence that is open after this line."""
    if open_fence:
        closes = trimmed.startswith(open_fence) and not trimmed.strip(open_fence[0])
        return "" if closes else open_fence
    match = _FENCE.match(trimmed)
    return (match.group(1) or match.group(2)) if match else ""


def read_descriptor(snapshot: Snapshot, skill: Skill) -> Descriptor:
    """An unreadable descriptor is empty, as it is to the runtime."""
    path, title_of = skill.descriptor_path, skill.traits.title_of

    def read() -> Descriptor:
        text = snapshot.text(path) or ""
        return Descriptor(title_of(text), [], {}) if title_of else parse_descriptor(text)

    return snapshot.memo(("descriptor", path), read, is_lasting=True)
