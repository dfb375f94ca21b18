"""Summaries keep byte ranges; lines and columns are worked out only for what is reported."""

from collections.abc import Iterator

from cskill.text import LineIndex, Span, decode

Place = tuple[int, int]


def as_node_reads(data: bytes) -> bytes:
    """Valid UTF-8 with no BOM."""
    return data if data.isascii() else decode(data).encode()


def find_word(data: bytes, word: bytes, start: int, end: int) -> Iterator[Place]:
    """Where the word stands on its own, not inside a longer one."""
    while word and (start := data.find(word, start, end)) >= 0:
        stop = start + len(word)
        if not (data[start - 1 : start].isalnum() or data[stop : stop + 1].isalnum()):
            yield start, stop
        start = stop


class Locator:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def span_of_characters(self, start: int, end: int) -> Span:
        return LineIndex(self._data.decode()).span(start, end)

    def span(self, place: Place) -> Span:
        return Span(*self._position(place[0]), *self._position(place[1]))

    def _position(self, offset: int) -> tuple[int, int]:
        """Counting is quicker than indexing all lines for the few places that a file needs."""
        data = self._data
        line, start = data.count(b"\n", 0, offset), data.rfind(b"\n", 0, offset) + 1
        if b"\r" in data:
            line += data.count(b"\r", 0, offset) - data.count(b"\r\n", 0, offset)
            start = max(start, data.rfind(b"\r", 0, offset) + 1)
        return line, len(data[start:offset].decode("utf-8", "ignore"))
