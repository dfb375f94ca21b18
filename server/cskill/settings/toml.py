"""TOML as people save it."""

import re
from typing import Any, NamedTuple

from cskill.base.text import decode_as_saved, line_ending

_PASTED = {
    "[\u2018\u2019\u201c\u201d]": "TOML needs straight quotes, and this line has typographic ones",
    "[\xa0\u200b]": "this line has a no-break or zero-width space",
    "^```": "this line is a Markdown fence",
}


class TomlProblem(NamedTuple):
    message: str
    line: int
    column: int


def toml_text(data: bytes) -> str:
    """The file's text, whatever its encoding. TOML forbids CR as a line end, so it becomes LF."""
    text = decode_as_saved(data)
    return text.replace("\r", "\n") if line_ending(text) == "\r" else text


def parse_toml(text: str) -> dict[str, Any] | TomlProblem:
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        return TomlProblem("Values are nested too deeply", 0, 0)
    except ValueError as error:
        message, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+), column (\d+)", place)
        line, column = (int(found[1]) - 1, int(found[2]) - 1) if found else (text.rstrip().count("\n"), 0)
        written = text.split("\n")[line]
        causes = [cause for pattern, cause in _PASTED.items() if re.search(pattern, written)]
        if message == "Invalid value" and written[column : column + 1].isalpha():
            causes.append("text needs quotes")
        return TomlProblem("; ".join((message, *causes)), line, column)
