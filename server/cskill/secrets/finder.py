"""Finds secrets in a text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.nested import texts_in, with_each_text
from cskill.base.text import HIDDEN
from cskill.secrets.forms import SHORTEST, found_by_form, is_named_secret

_TELLING_START = 12
"""A secret that was cut off is still one, if this much is left."""
_CUT = lazy_pattern(r"""["'`]?(?:…|\.\.\.|$)""", re.MULTILINE)


class Secrets:
    def __init__(self, known: Iterable[str]) -> None:
        self._spellings: set[str] = set()
        self.add(known)

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            escaped = {json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)}
            in_urls = {
                quote(value, "", errors="replace"),
                quote_plus(value, errors="replace"),
                unquote(value),
            }
            self._spellings |= {value, *escaped, *in_urls, repr(value)[1:-1]}

    def learn_from(self, data: Any) -> None:
        """What is a secret in one place of the data is one in all."""
        self.add([*_under_secret_names(data), *(it for it in self.found_in(data) if len(it) >= SHORTEST)])

    def found_in(self, data: Any) -> list[str]:
        return [text[start:end] for text in texts_in(data) for start, end in self._spans(text)]

    def replaced(self, text: str, stand_in: Callable[[str], str]) -> str:
        for start, end in reversed(self._spans(text)):
            text = text[:start] + stand_in(text[start:end]) + text[end:]
        return text

    def hidden(self, data: Any) -> Any:
        return with_each_text(data, lambda text: self.replaced(text, lambda _: HIDDEN))

    def text_around(self, text: str) -> list[str]:
        edges = [0, *(edge for span in self._spans(text) for edge in span), len(text)]
        parts = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return [part for part in parts if part.strip()]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """In order, and with no overlap."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted([*found_by_form(text), *self._found_by_value(text)]):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def _found_by_value(self, text: str) -> Iterator[tuple[int, int]]:
        for value in self._spellings:
            start = -1
            while (start := text.find(value[:_TELLING_START], start + 1)) >= 0:
                same = next(
                    (at for at in range(len(value)) if not text.startswith(value[at], start + at)), None
                )
                if same is None or _CUT.match(text, start + same):
                    yield start, start + (same or len(value))


def _under_secret_names(data: Any) -> Iterator[str]:
    if isinstance(data, Mapping):
        yield from (it for name, it in data.items() if isinstance(it, str) and is_named_secret(name, it))
        data = list(data.values())
    for item in data if isinstance(data, list | tuple) else ():
        yield from _under_secret_names(item)
