"""Summaries keep byte ranges; lines and columns are worked out only for what is reported."""

from collections.abc import Iterator

from cskill.base.text import decode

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
