"""What goes to a terminal or a CI log: colour where it is wanted, and users' text kept as text."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

from cskill.base.text import one_line, printable

COMMAND_AT_LINE_START = r"(?m)^(\s*)::"
"""GitHub Actions obeys a line that starts like this."""
COMMAND_ANYWHERE = r"##(?=\w*\[)"
"""GitHub Actions, Azure Pipelines and TeamCity obey `##[`, `##vso[` and `##teamcity[` anywhere in a line."""

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33", "blue": "34", "cyan": "36"}


class Paint:
    """`paint(text, "red")` colours text for one stream. Pass users' text through `escaped` first."""

    def __init__(self, stream: TextIO) -> None:
        wanted = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._enabled = not os.environ.get("NO_COLOR") and (wanted or bool(os.environ.get("FORCE_COLOR")))

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self._enabled else text


def escaped(text: str) -> str:
    """Users' text that can steer neither a terminal nor a CI runner."""
    return re.sub(COMMAND_AT_LINE_START, r"\1\\::", re.sub(COMMAND_ANYWHERE, r"#\\#", printable(text)))


def escaped_line(text: str) -> str:
    return escaped(one_line(text))


def print_json(document: object, indent: int | None = None) -> None:
    """It cannot steer a CI runner either, and reads back as the same document."""
    import json

    print(re.sub(COMMAND_ANYWHERE, r"#\\u0023", json.dumps(document, indent=indent)), flush=True)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {escaped(note)}", file=sys.stderr)


def show_progress(text: str) -> None:
    """On one line of a terminal, which an empty text clears."""
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(f"\r\x1b[K{escaped_line(text)}", end="", file=sys.stderr, flush=True)


def print_patch(patch: str) -> None:
    """Byte for byte, unless standard output is a terminal."""
    from cskill.base.patches import patch_bytes

    sys.stdout.flush()
    if sys.stdout.isatty():
        paint = Paint(sys.stdout)
        for line in printable(patch.replace("\r\n", "\n")).split("\n")[:-1]:
            print(paint(line, _DIFF_COLOURS[line[0]]) if line[:1] in _DIFF_COLOURS else line)
    else:
        sys.stdout.buffer.write(patch_bytes(patch))
    sys.stdout.flush()
