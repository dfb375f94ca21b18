"""Where tables, keys and comments stand in a valid `examples.toml`, which `tomllib` does not tell."""

import re
from typing import NamedTuple

from cskill.text import FILE_START, LineIndex, Span

_NAME = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
# Strings and comments are matched only to be passed over.
_TOKEN = (
    rf"(?m)^[ \t]*+(?P<header>\[(?P<array>\[)?[ \t]*+(?P<table>{_NAME})[ \t]*+(?P<inner>\.[^\]\n]*+)?\]\]?)"
    r"(?=[ \t]*+(?:#|\r?$))"
    rf"|^[ \t]*+(?P<key>{_NAME})(?=[ \t]*+[=.])"
    r'''|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}|"(?:[^"\\\n]++|\\.)*+"'''
    r"""|'''[\s\S]*?'{3,5}|'[^'\n]*+'|#[^\n]*+"""
)


class Table(NamedTuple):
    header: Span
    keys: dict[str, Span]

    def span_of(self, key: str) -> Span:
        return self.keys.get(key, self.header)


class Layout:
    def __init__(self, text: str) -> None:
        self.top = Table(FILE_START, {})
        self._examples: list[Table] = []
        self.comments: dict[int, str] = {}
        """By line."""
        index = LineIndex(text)
        keys = self.top.keys
        for token in re.finditer(_TOKEN, text):
            if token["key"]:
                keys.setdefault(token["key"].strip("\"'"), index.span(*token.span("key")))
            elif token[0].startswith("#"):
                self.comments[index.position(token.start())[0]] = token[0]
            elif token["header"]:
                name, span, keys = token["table"].strip("\"'"), index.span(*token.span("header")), {}
                self.top.keys.setdefault(name, span)
                if name == "example" and token["inner"] and self._examples:
                    self._examples[-1].keys.setdefault(token["inner"].split(".")[1].strip("\"' \t"), span)
                elif name == "example" and token["array"]:
                    self._examples.append(Table(span, keys))

    def line_after(self, number: int) -> int | None:
        """Where the next example's header stands, if one follows."""
        return self._examples[number + 1].header.line if number + 1 < len(self._examples) else None

    def example(self, number: int) -> Table:
        """Examples written as one inline array all stand at its key."""
        if number < len(self._examples):
            return self._examples[number]
        return Table(self.top.span_of("example"), {})
