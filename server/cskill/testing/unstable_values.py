"""Finds the values of a run that the next one will not repeat."""

import re
import time
from collections.abc import Iterator
from typing import Any

from cskill.base.nested import texts_in

_TIME = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d[:-]\d\d(?:[:-]\d\d(?:\.\d+)?)?Z?)?|(?<!\d)1\d{9}(?:\d{3})?(?!\d)"
)
_ID = re.compile(
    r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,64}\b"
)
_DAY = 24 * 60 * 60


def changing_values(produced: Any, given: Any, *, has_fixed_clock: bool) -> Iterator[tuple[str, str]]:
    """The first "time" and the first "id" that the run made up, each with its text."""
    text, known = "\n".join(texts_in(produced, numbers=True)), "\n".join(texts_in(given, numbers=True))
    times = () if has_fixed_clock else (found for found in _TIME.findall(text) if _is_about_now(found))
    for what, values in (("time", times), ("id", _ID.findall(text))):
        if value := next((value for value in values if value not in known), None):
            yield what, value


def _is_about_now(written: str) -> bool:
    now = time.time()
    if written.isdigit():
        return abs(int(written[:10]) - now) < _DAY
    return written[:10] in {time.strftime("%Y-%m-%d", time.gmtime(now + shift)) for shift in (-_DAY, 0, _DAY)}
