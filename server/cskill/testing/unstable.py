"""Finds what should not go into an example: secrets, and values that the next run will not repeat."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from cskill.scratch.places import with_each_text

HIDDEN = "<secret>"

_SECRET_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|credentials?|authorization|token|(?:api|access|private|_)[_-]?key)"
)
_SECRET_FORMS = re.compile(
    r"\b(?:(?:sk|pk|rk)[-_][\w-]{16,}|gh[opsur]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}"
    r"|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|hf_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----"
    r"|\bBearer\s+(?P<bearer>[\w.~+/=-]{12,})|://[^\s/:@]{1,99}:(?P<password>[^\s/@]{3,})@"
    rf"""|{_SECRET_NAME}\\?["']?\s*[:=]\s*\\?["']?(?P<named>(?=[^\s"'\\,;&]*\d)[^\s"'\\,;&]{{6,}})"""
)
_SHORTEST_SECRET = 6
_TIME = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d[:-]\d\d(?:[:-]\d\d(?:\.\d+)?)?Z?)?|(?<!\d)1\d{9}(?:\d{3})?(?!\d)"
)
_ID = re.compile(
    r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,64}\b"
)
_DAY = 24 * 60 * 60


class Secrets:
    """Those in some data: told by their form, by the name that they go by, or as the value of a variable."""

    def __init__(self, data: Any, environment: Mapping[str, str | None]) -> None:
        texts = list(texts_in(data))
        found = {match[match.lastgroup or 0] for text in texts for match in _SECRET_FORMS.finditer(text)}
        found |= {
            value for value in _named([data, dict(environment)]) if any(value in text for text in texts)
        }
        self.values = sorted(found - {HIDDEN}, key=len, reverse=True)
        self._any = re.compile("|".join(map(re.escape, self.values)) or "(?!)")

    def are_in(self, value: Any) -> bool:
        return any(map(self._any.search, texts_in(value)))

    def hidden(self, value: Any) -> Any:
        return with_each_text(value, lambda text: self._any.sub(HIDDEN, text))

    def text_around(self, text: str) -> list[str]:
        return [part for part in self._any.split(text) if part.strip()]


def changing_values(produced: Any, given: Any, *, has_fixed_clock: bool) -> Iterator[tuple[str, str]]:
    """The first "time" and the first "id" that the run made up, each with its text."""
    text, known = "\n".join(texts_in(produced, numbers=True)), "\n".join(texts_in(given, numbers=True))
    times = () if has_fixed_clock else (found for found in _TIME.findall(text) if _is_about_now(found))
    for what, values in (("time", times), ("id", _ID.findall(text))):
        if value := next((value for value in values if value not in known), None):
            yield what, value


def texts_in(value: Any, *, numbers: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item, numbers=numbers)
    elif isinstance(value, str) or (numbers and isinstance(value, int | float)):
        yield str(value)


def _named(value: Any) -> Iterator[str]:
    for name, item in value.items() if isinstance(value, Mapping) else ():
        if isinstance(item, str) and len(item) >= _SHORTEST_SECRET and re.search(f"{_SECRET_NAME}$", name):
            yield item
    for item in (
        value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    ):
        yield from _named(item)


def _is_about_now(written: str) -> bool:
    now = time.time()
    if written.isdigit():
        return abs(int(written[:10]) - now) < _DAY
    return written[:10] in {time.strftime("%Y-%m-%d", time.gmtime(now + shift)) for shift in (-_DAY, 0, _DAY)}
