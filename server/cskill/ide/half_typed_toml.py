"""`examples.toml` as it stands while someone types, when a parser would refuse it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern

TURN_TABLES = (("example",), ("example", "then"))
_TOKEN = lazy_pattern(
    r"""(?P<comment>\#.*)|(?P<long>'{3}[\s\S]*?(?:'{3,5}|\Z)|"{3}(?:\\[\s\S]|[^\\])*?(?:"{3,5}|\Z))"""
    r"""|(?P<key>(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')(?=[ \t]*[=.]))"""
    r"""|(?P<text>"(?P<basic>(?:\\.|[^"\\\r\n])*)"?|'(?P<literal>[^'\r\n]*)'?)"""
    r"|(?P<header>^[ \t]*\[\[?(?=[ \t]*(?:example|defaults)\b)[^\n]*)|(?P<sign>[][{},\n])",
    re.MULTILINE,
)
_NAME = lazy_pattern(r"""[\w-]+|"[^"]*"|'[^']*'""")


class TomlPlace(NamedTuple):
    table: tuple[str, ...] = ()
    """The keys that lead to the innermost table."""
    table_start: int = 0
    """Tells that table from the others of its array."""
    keys: tuple[str, ...] = ()
    """Those of the value that is being written in it."""
    is_inline: bool = False
    is_in_text: bool = False


class TomlString(NamedTuple):
    place: TomlPlace
    start: int
    end: int
    """Without the quotes."""
    quote: str


def place_at_end(text: str) -> TomlPlace:
    found = TomlPlace()
    for token, place in _tokens(text):
        is_in_text = token.lastgroup in ("comment", "long", "text") and token.end() == len(text)
        found = place._replace(is_in_text=is_in_text)
    return found


def toml_strings(text: str) -> Iterator[TomlString]:
    """The values that are strings, closed or not."""
    for token, place in _tokens(text):
        if token.lastgroup == "text":
            yield TomlString(place, *token.span("literal" if token[0][0] == "'" else "basic"), token[0][0])
        elif token.lastgroup == "long":
            quote = token[0][:3]
            is_closed = token[0][3:].endswith(quote)
            yield TomlString(place, token.start() + 3, token.end() - 3 * is_closed, quote)


def _tokens(text: str) -> Iterator[tuple[re.Match[str], TomlPlace]]:
    """Each with the place that it leads to."""
    place = TomlPlace()
    around: list[tuple[str, TomlPlace]] = []
    for token in _TOKEN.finditer(text):
        kind, written = token.lastgroup, token[0]
        opened = around[-1][0] if around else ""
        if kind == "header":
            names = (name.strip("\"'") for name in _NAME.findall(written.partition("]")[0]))
            place, around = TomlPlace(tuple(names), token.start()), []
        elif kind == "key" and opened != "[":
            place = place._replace(keys=(*place.keys, written.strip("\"'")))
        elif written in ("[", "{"):
            around.append((written, place))
            if written == "{":
                place = TomlPlace((*place.table, *place.keys), token.start(), is_inline=True)
        elif written in ("]", "}") and around:
            place = around.pop()[1]
        elif (written, opened) in ((",", "{"), ("\n", "")):
            place = place._replace(keys=())
        yield token, place
