"""Summaries keep byte ranges; lines and columns are worked out only for what is reported."""

from cskill.text import LineIndex, Span, decode

Place = tuple[int, int]


def as_node_reads(data: bytes) -> bytes:
    """Valid UTF-8 with no BOM."""
    return data if data.isascii() else decode(data).encode()


class Locator:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def span_of_characters(self, start: int, end: int) -> Span:
        return LineIndex(self._data.decode()).span(start, end)

    def span(self, place: Place) -> Span:
        return Span(*self._position(place[0]), *self._position(place[1]))

    def _position(self, offset: int) -> tuple[int, int]:
        """Counting is quicker than indexing all lines for the few places that a file needs."""
        before = self._data[:offset]
        line = before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
        start = max(before.rfind(b"\n"), before.rfind(b"\r")) + 1
        return line, len(before[start:].decode("utf-8", "ignore"))
