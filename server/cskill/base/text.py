"""Text and positions. Lines and columns start at 0; a column counts code points."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern

HIDDEN = "<secret>"
"""What stands in a text in place of a secret."""

_LINE_END = lazy_pattern(r"\r\n|\r|\n")
# Controls, bidirectional overrides and lone surrogates.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


class Span(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int

    def holds(self, line: int, column: int) -> bool:
        """Whether a cursor is inside the span or at either edge."""
        return (self.line, self.column) <= (line, column) <= (self.end_line, self.end_column)


FILE_START = Span(0, 0, 0, 0)


class LineIndex:
    """Converts between offsets and positions. Lines end at LF, CRLF or CR, as in editors."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _starts(self) -> list[int]:
        same_length = self.text.replace("\r\n", " \n").replace("\r", "\n")
        return list(accumulate([len(line) + 1 for line in same_length.split("\n")[:-1]], initial=0))

    def __len__(self) -> int:
        return len(self._starts)

    def line(self, number: int) -> str:
        """A line without its end; empty past the last one."""
        if number >= len(self._starts):
            return ""
        end = self._starts[number + 1] if number + 1 < len(self._starts) else len(self.text)
        return self.text[self._starts[number] : end].rstrip("\r\n")

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        return line, offset - self._starts[line]

    def offset(self, line: int, column: int) -> int:
        """The offset of a position, clamped to its line and to the text."""
        if line >= len(self._starts):
            return len(self.text)
        return self._starts[line] + min(column, len(self.line(line)))

    def span(self, start: int, end: int) -> Span:
        return Span(*self.position(start), *self.position(end))

    def line_span(self, number: int) -> Span:
        return Span(number, 0, number, len(self.line(number)))


class Locator:
    """Converts offsets in UTF-8 bytes, as tree-sitter gives them, to positions."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._line_starts = [0]
        """As far as places have been asked for, which in most files is only the first few lines."""

    def span_of_characters(self, start: int, end: int) -> Span:
        return LineIndex(self._data.decode()).span(start, end)

    def span(self, place: tuple[int, int]) -> Span:
        return Span(*self._position(place[0]), *self._position(place[1]))

    def _position(self, offset: int) -> tuple[int, int]:
        starts = self._line_starts
        if offset > starts[-1]:
            # The last of these lines holds the offset. At the end of the file, a space stands in for it.
            reached = self._data[starts[-1] : offset + 1].ljust(offset + 1 - starts[-1])
            lengths = map(len, reached.splitlines(keepends=True)[:-1])
            starts[-1:] = accumulate(lengths, initial=starts[-1])
        line = bisect_right(starts, offset) - 1
        return line, len(self._data[starts[line] : offset].decode("utf-8", "ignore"))


def decode(data: bytes) -> str:
    """Read bytes as the runtime does: UTF-8 with bad bytes replaced. Editors hide a BOM, so it goes."""
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")


def utf16_codec(data: bytes) -> str | None:
    """The codec that reads `data` if it was saved as UTF-16, with or without a BOM."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = data[:200]
    for codec, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if len(high) > 1 and high.count(0) > 0.7 * len(high) and 0 not in low:
            return codec
    return None


def decode_as_saved(data: bytes) -> str:
    """Read bytes as their author meant them: UTF-8, UTF-16 or, failing both, Windows-1252."""
    if codec := utf16_codec(data):
        return data.decode(codec, "replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def plain_text(data: bytes) -> str:
    """A file's text without what editors and git change freely: encoding, BOM and line ends."""
    return decode_as_saved(data).replace("\r\n", "\n").replace("\r", "\n")


def fingerprint(data: bytes) -> str:
    """A hash of the plain text. Editors and commit hooks also add and remove blank lines at the end."""
    from hashlib import sha256

    return sha256(plain_text(data).rstrip().encode()).hexdigest()


def line_ending(text: str) -> str:
    """The text's first line end, or LF."""
    match = _LINE_END.search(text)
    return match.group() if match else "\n"


def printable(text: str) -> str:
    """Users' text made safe for a terminal: all but tab and LF that could steer it is spelled out."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match.group())[1:-1], text)


def one_line(text: str) -> str:
    """Like `printable`, for a name or a message that must not start a line of its own."""
    return printable(text).replace("\n", "\\n")


def has_word(text: str, word: str) -> bool:
    """Whether the text has it as a whole word."""
    return word in text and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells."""
    from difflib import get_close_matches

    folded = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), folded, n=1, cutoff=0.75)
    return folded[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing."""
    match = closest(word, choices)
    return f" Did you mean `{match}`?" if match else ""


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def full_stop(sentence: str) -> str:
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."


def line_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def first_of(names: "Sequence[str]", most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
