"""Descriptors, read exactly as the runtime's parser reads them. It is not CommonMark."""

import re
from collections.abc import Iterator
from typing import NamedTuple

JS_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What JavaScript's `trim` removes, which differs from Python's `strip`."""

_NOT_KEY = re.compile(r"[^a-z0-9]+")
_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})")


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
    body: list[Line]


class Descriptor(NamedTuple):
    title: str | None
    headings: list[Heading]
    sections: dict[str, str]
    """The text under each key. An empty section does not exist."""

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
    headings: list[Heading] = []
    fence = ""
    for line in split_lines(text):
        trimmed = line.text.strip(JS_SPACE)
        if trimmed.startswith("#") and (found := _heading(trimmed)):
            level, words = found
            headings.append(Heading(line, level, words, section_key(words), bool(fence), []))
            if level == 1 and title is None:
                title = words
            continue
        if trimmed.startswith(("```", "~~~")):
            fence = _fence_after(trimmed, fence)
        if headings:
            headings[-1].body.append(line)
    bodies: dict[str, list[str]] = {}
    for heading in headings:
        if heading.key:
            bodies.setdefault(heading.key, []).extend(line.text for line in heading.body)
    sections = {key: body for key, lines in bodies.items() if (body := "\n".join(lines).strip(JS_SPACE))}
    return Descriptor(title, headings, sections)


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


def _fence_after(trimmed: str, open_fence: str) -> str:
    """The fence that is open after this line."""
    if open_fence:
        closes = trimmed.startswith(open_fence) and not trimmed.strip(open_fence[0])
        return "" if closes else open_fence
    match = _FENCE.match(trimmed)
    return (match.group(1) or match.group(2)) if match else ""
