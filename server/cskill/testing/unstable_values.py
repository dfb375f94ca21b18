"""Finds the values of a run that the next one will not repeat."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import decode
from cskill.files import disk
from cskill.secrets.known import authors_files
from cskill.testing.wildcards import ANY

_TIME = lazy_pattern(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d[:-]\d\d(?:[:-]\d\d(?:\.\d+)?)?Z?)?|(?<![\d.])1\d{9}(?:\d{3})?(?!\d)"
    r"|(?<![\d:])\d\d?:\d\d:\d\d(?![\d:])"
)
_ID = lazy_pattern(
    r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b"
    r"|\b(?<!<sha256 )(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,64}\b"
)
_DURATION = lazy_pattern(
    r"(?i)(?<![\w.-])\d+(?:[.,]\d+)?\s?(?:[mµμn]s|millis\w*|microseconds?)\b"
    r"|(?<![\w.-])\d+[.,]\d+\s?(?:s|secs?|seconds?)\b"
    r"|(?:\btook|\bin|\bafter)\s+\d+\s?(?:s|secs?|seconds?)\b"
    r"|\b\w{0,30}(?:duration|elapsed|latency|took|uptime|time_?(?:taken|spent)|(?-i:[a-z]Ms|_ms)\b)"
    r"""\w{0,30}\\?["']?\s?[:=]?\s?\d[\d.]*"""
)
_PATTERNS = {"time": _TIME, "id": _ID, "duration": _DURATION}
_RANDOM_UUID = lazy_pattern(r"(?i)(?<![\da-f])[\da-f]{8}-[\da-f]{4}-[47][\da-f]{3}-[\da-f]{4}-[\da-f]{12}")
_MINUTES = 5 * 60
"""Seconds for which a time of day still counts as now."""
_SEARCHED_BYTES = 50_000_000
_DAY = 24 * 60 * 60


class Sources:
    """The project's files, as what a value may have come from. They are read once, and only if needed."""

    def __init__(self, project: str, *, with_data: bool) -> None:
        """After a run in place, its own values are in the data, so only the code can tell."""
        self._project = project
        self._with_data = with_data

    def hold(self, text: str) -> bool:
        return _bare(text) in self._text

    @cached_property
    def _text(self) -> str:
        texts, room = [], _SEARCHED_BYTES
        for path in filter(self._is_source, authors_files(self._project)):
            if room > 0 and os.path.isfile(path) and os.path.getsize(path) < _SEARCHED_BYTES // 10:
                data, _ = disk.read(path)
                texts.append(decode(data) if isinstance(data, bytes) else "")
                room -= len(texts[-1])
        return _bare("\n".join(texts))

    def _is_source(self, path: str) -> bool:
        is_examples = os.path.basename(path).lower() == contract.EXAMPLES
        return not is_examples and (self._with_data or path.endswith(contract.CODE_SUFFIXES))


class UnstableValues:
    def __init__(self, given: Any, sources: Sources, *, has_fixed_clock: bool) -> None:
        """A value is not made up if it stands in what the run was `given`, or in the `sources`."""
        self._given = "\n".join(_lines(given))
        self._sources = sources
        self._has_fixed_clock = has_fixed_clock

    def first_of_each_kind(self, value: Any) -> dict[str, str]:
        """The kinds are "time", "id" and "duration"."""
        text = "\n".join(_lines(value))
        first = {
            kind: next(filter(partial(self._changes, kind), pattern.findall(text)), "")
            for kind, pattern in _PATTERNS.items()
        }
        return {kind: found for kind, found in first.items() if found}

    def loosened(self, value: Any, *, times: bool = True) -> Any:
        """With a wildcard for each time and each random UUID. A hash or a duration may well be computed."""
        if isinstance(value, dict):
            return {name: self.loosened(item, times=times) for name, item in value.items()}
        if isinstance(value, list):
            return [self.loosened(item, times=times) for item in value]
        if isinstance(value, str):
            value = _RANDOM_UUID.sub(partial(self._wildcard, "id"), value)
            return _TIME.sub(partial(self._wildcard, "time"), value) if times else value
        is_time = isinstance(value, int | float) and self.loosened(str(value), times=times) != str(value)
        return ANY if is_time else value

    def _wildcard(self, kind: str, found: re.Match[str]) -> str:
        return ANY if self._changes(kind, found[0]) else found[0]

    def _changes(self, kind: str, text: str) -> bool:
        if text in self._given or (kind == "time" and (self._has_fixed_clock or not _is_from_now(text))):
            return False
        # A clock that stands still measures 0 each time, but the other timers run.
        if kind == "duration" and self._has_fixed_clock and not re.search("[1-9]", text):
            return False
        # Today's date stands in many a file by chance.
        return (kind == "time" and len(text) <= len("2026-01-01")) or not self._sources.hold(text)


def _lines(value: Any) -> Iterator[str]:
    """A number stands beside its key, which may say that it is a duration."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from [f"{key}: {item}"] if isinstance(item, int | float) else _lines([key, item])
    elif isinstance(value, list | tuple):
        yield from (line for item in value for line in _lines(item))
    elif value is not None:
        yield str(value)


def _bare(text: str) -> str:
    """Code and JSON write the same key and number differently."""
    return text.translate(dict.fromkeys(map(ord, " \"'\\:=")))


def _is_from_now(written: str) -> bool:
    """About today; or the present time of day, which a date that was counted from now has too."""
    now = time.time()
    if written.isdigit():
        return abs(int(written[:10]) - now) < _DAY
    if written[:10] in {time.strftime("%Y-%m-%d", time.gmtime(now + shift)) for shift in (-_DAY, 0, _DAY)}:
        return True
    clock = re.search(r"(\d+):(\d\d):(\d\d)", written)
    seconds = clock and int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    zones = (0, time.localtime().tm_gmtoff)
    return seconds is not None and any((now + zone - seconds) % (_DAY // 2) < _MINUTES for zone in zones)
