"""Colour, where a terminal wants it."""

import os
from typing import TextIO

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "blue": "34", "cyan": "36"}


class Paint:
    """`paint(text, "red")` colours text for one stream. Pass users' text through `printable` first."""

    def __init__(self, stream: TextIO) -> None:
        wanted = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._enabled = not os.environ.get("NO_COLOR") and (wanted or bool(os.environ.get("FORCE_COLOR")))

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self._enabled else text


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
