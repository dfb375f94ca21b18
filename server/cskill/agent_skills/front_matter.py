"""The front matter as its author meant it, and the edits that make every host read it so."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.agent_skills.bounded_yaml import yaml_or_none
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span, line_ending

_KEY = lazy_pattern(r"""(['"]?)([A-Za-z][\w-]*)\1[ \t]*:(?:[ \t]+|$)""")
_COMMENT = lazy_pattern(r"(?:(?<=[.!?])|[ \t])[ \t]# ")
"""After a sentence or a gap, a `#` starts a comment that is meant as one."""


class Entry(NamedTuple):
    key: str
    key_span: Span
    value_span: Span
    written: str
    """The value's lines, joined."""
    meant: str
    is_plain: bool
    """Written as prose, with no working quotes or block sign."""


class FrontMatter(NamedTuple):
    first: int
    """The line of the opening `---`."""
    last: int
    """The line of the closing one or, if there is none, the line after the last entry."""
    is_closed: bool
    entries: list[Entry]

    @property
    def body_start(self) -> int:
        """The first line after it."""
        return self.last + self.is_closed

    def named(self, key: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.key.lower() == key]


class Amendment(NamedTuple):
    title: str
    is_safe: bool
    span: Span
    text: str


def find_front_matter(lines: LineIndex) -> FrontMatter | None:
    first = next((at for at in range(len(lines)) if lines.line(at).strip(" \t")), 0)
    if lines.line(first).strip(" \t") != "---":
        return None
    rest = range(first + 1, len(lines))
    last = next((at for at in rest if lines.line(at).rstrip() == "---"), len(lines))
    # Without its closing line, it seems to run to a rule in the body. Prose after a gap tells.
    for at in range(first + 2, last):
        line = lines.line(at)
        if not lines.line(at - 1).strip() and line[:1] not in " \t#-" and not _KEY.match(line):
            last = len(lines)
            break
    if is_open := last == len(lines):
        last = next((at for at in rest if not re.match(rf"{_KEY.pattern}|[ \t]+\S|- ", lines.line(at))), last)
    starts = [at for at in range(first + 1, last) if _KEY.match(lines.line(at))]
    entries = [_entry(lines, start, end) for start, end in zip(starts, [*starts[1:], last], strict=False)]
    return FrontMatter(first, last, not is_open, entries)


def _entry(lines: LineIndex, start: int, end: int) -> Entry:
    head = _KEY.match(lines.line(start))
    assert head is not None
    while end - 1 > start and lines.line(end - 1).strip()[:1] in ("", "#"):
        is_block_text = lines.line(end - 1).strip() and lines.line(start)[head.end() :].startswith(("|", ">"))
        if is_block_text and lines.line(end - 1)[0].isspace():
            break
        end -= 1
    source = [lines.line(at) for at in range(start, end)]
    written = " ".join(" ".join([source[0][head.end() :], *source[1:]]).split())
    span = Span(start, head.end(), end - 1, max(len(source[-1].rstrip()), head.end() * (end - 1 == start)))
    entry = Entry(head[2], Span(start, head.start(2), start, head.end(2)), span, written, written, True)
    alone = yaml_or_none("\n".join(source)) if written.startswith((*"|>'\"", "!!")) else None
    if alone and alone.is_mapping and alone.children[1].text is not None:
        return entry._replace(meant=" ".join(alone.children[1].text.split()), is_plain=False)
    if len(written) > 1 and written[0] == written[-1] in "'\"":
        return entry._replace(meant=written[1:-1])
    comment = (re.compile(r"[ \t]#") if head[2] == "name" else _COMMENT).search(source[0], head.end() - 1)
    if comment and len(source) == 1:
        value = source[0][head.end() : comment.start()].rstrip()
        return entry._replace(
            value_span=span._replace(end_column=head.end() + len(value)), meant=" ".join(value.split())
        )
    return entry


def amendments(lines: LineIndex, front: FrontMatter | None, folder_name: str) -> Iterator[Amendment]:
    """Whatever might help. The caller keeps those that do."""
    ending = line_ending(lines.text)
    if front is None:
        return
    if (opening := lines.line(front.first)) != "---" or front.first:
        yield Amendment("Start the file with `---`", True, Span(0, 0, front.first, len(opening)), "---")
    if not front.is_closed:
        end = lines.line_span(front.last - 1)
        yield Amendment("Close the front matter", False, Span(*end[2:], *end[2:]), f"{ending}---")
    if not front.named("name"):
        start = Span(front.first + 1, 0, front.first + 1, 0)
        yield Amendment(f"Name it `{folder_name}`", False, start, f"name: {_as_yaml(folder_name)}{ending}")
    for entry in front.entries:
        if entry.key != entry.key.lower() and entry.key.lower() in ("name", "description"):
            yield Amendment(f"Write `{entry.key.lower()}`", True, entry.key_span, entry.key.lower())
        if entry.key == "name" and entry.meant and entry.meant != folder_name:
            yield Amendment(f"Name it `{folder_name}`", False, entry.value_span, _as_yaml(folder_name))
        elif entry.key == "name" and entry.meant:
            yield Amendment("Write the name plainly", True, entry.value_span, _as_yaml(entry.meant))
        is_nested = not lines.line(entry.key_span.line)[entry.value_span.column :].strip()
        if entry.is_plain and entry.meant and not is_nested:
            yield Amendment(f"Put the {entry.key} in quotes", False, entry.value_span, _quoted(entry.meant))
        block = [lines.line(at) for at in range(entry.key_span.line, entry.value_span.end_line + 1)]
        if any(line.startswith("\t") for line in block):
            spaced = ending.join(re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line) for line in block)
            span = Span(entry.key_span.line, 0, entry.value_span.end_line, len(block[-1]))
            yield Amendment("Indent with spaces", True, span, spaced)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _as_yaml(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][\w-]*", name) else _quoted(name)
