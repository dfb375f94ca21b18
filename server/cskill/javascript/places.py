"""Summaries keep byte ranges; lines and columns are worked out only for what is reported."""

from cskill.text import LineIndex, Span, decode

Place = tuple[int, int]


def as_node_reads(data: bytes) -> bytes:
    """Valid UTF-8 with no BOM."""
    return data if data.isascii() else decode(data).encode()


class Locator:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._lines: LineIndex | None = None

    @property
    def lines(self) -> LineIndex:
        if self._lines is None:
            self._lines = LineIndex(self._data.decode())
        return self._lines

    def span(self, place: Place) -> Span:
        start, end = place
        if len(self.lines.text) != len(self._data):
            start, end = (len(self._data[:offset].decode("utf-8", "ignore")) for offset in place)
        return self.lines.span(start, end)
