"""Where the keys are in JSON as people sketch or type it: unfinished, with comments, or with bare keys."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base.lazy_pattern import lazy_pattern

Keys = tuple[str, ...]
"""The way to a member of nested objects. Lists on the way do not count."""

_TOKENS = lazy_pattern(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)
    |(?:"(?P<double>(?:\\.|[^"\\\n])*+)"?|'(?P<single>(?:\\.|[^'\\\n])*+)'?|(?P<bare>[\w$-]++))
     (?P<colon>\??\s*+:)?
    |(?P<sign>[{}\[\],])""",
    re.VERBOSE,
)


class JsonWord(NamedTuple):
    text: str
    """As it is written, without quotes."""
    offset: int
    within: Keys
    """For a key, the object that has it. For a value, the member that has it."""
    is_key: bool
    is_quoted: bool


def json_words(text: str) -> Iterator[JsonWord]:
    """The keys and plain values. A word where a key belongs is a key, even before its colon is typed."""
    opened: list[tuple[str, Keys]] = []
    member: Keys | None = None
    for token in _TOKENS.finditer(text):
        bracket, holder = opened[-1] if opened else ("", ())
        if token["sign"] in ("{", "["):
            opened.append((token["sign"], holder if member is None else member))
            member = None
        elif token["sign"]:
            opened = opened if token["sign"] == "," else opened[:-1]
            member = None
        elif group := next((it for it in ("double", "single", "bare") if token[it] is not None), None):
            is_key = bracket == "{" and (member is None or bool(token["colon"]))
            within = holder if is_key or member is None else member
            yield JsonWord(token[group], token.start(group), within, is_key, group != "bare")
            member = (*holder, token[group]) if is_key else member
