"""Holds a run's outcome against what an example expects."""

import difflib
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from cskill.base.strict_json import parse_json
from cskill.base.text import decode
from cskill.execution.outcome import RunOutcome
from cskill.files import disk
from cskill.scratch.places import Places

_PATTERN_SECONDS = 1


FileState = str | bool
"""A file's text, True for what is there but is no text, and False for nothing."""


class Mismatch(NamedTuple):
    message: str
    expected: str
    actual: str
    diff: str = ""
    """A unified diff, where the two are meant to be equal."""


def as_text(result: Any) -> str:
    """A result as a planning model is given it: a string as it is, anything else as compact JSON."""
    return (
        result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    )


def file_state(path: str, places: Places | None) -> FileState:
    """In the scratch copy that `places` describes, or else in place."""
    path = places.inside(path) if places else path
    data, _ = disk.read(path)
    if not isinstance(data, bytes) or b"\0" in data:
        return os.path.exists(path)
    return places.text_out(decode(data)) if places else decode(data)


def find_mismatch(
    expected: Mapping[str, Any], outcome: RunOutcome, files: Mapping[str, FileState]
) -> Mismatch | None:
    """The first of them. `files` has the paths of `files_after`."""
    if outcome.error and ("error" not in expected or outcome.was_refused):
        wanted = next(iter(expected.values()), "a result")
        who = "set-up failed" if outcome.error.phase == "setup" else "skill failed"
        return Mismatch(
            f"The {who} in the phase `{outcome.error.phase}`.", as_text(wanted), outcome.error.headline
        )
    mismatches = (mismatch_of(key, wanted, outcome, files) for key, wanted in expected.items())
    return next(filter(None, mismatches), None)


def mismatch_of(
    key: str, wanted: Any, outcome: RunOutcome, files: Mapping[str, FileState]
) -> Mismatch | None:
    result = outcome.result
    match key:
        case "error":
            return _error_mismatch(wanted, outcome)
        case "result":
            return None if _equal(wanted, result) else _difference(wanted, result)
        case "result_json":
            parsed = parsed_if_json(result)
            return None if _equal(wanted, result) or _equal(wanted, parsed) else _difference(wanted, parsed)
        case "result_has":
            part = part_like(wanted, parsed_if_json(result))
            message = "The result lacks a part that is expected."
            return None if _equal(wanted, part) else _difference(wanted, part, message)
        case "calls":
            ran = outcome.skills_run
            return None if wanted == ran else _difference(wanted, ran, "Other skills ran than `calls` lists.")
        case "files_after":
            return next(
                filter(None, (file_mismatch(path, wanted[path], files[path]) for path in wanted)), None
            )
    return text_mismatch(key, wanted, as_text(result), "The result")


def text_mismatch(key: str, wanted: Any, text: str, subject: str) -> Mismatch | None:
    if key == "matches":
        return _pattern_mismatch(wanted, text, subject)
    for part in wanted:
        if key == "contains" and part not in text:
            return Mismatch(f"{subject} does not contain the expected text.", part, text)
        if key == "not_contains" and part in text:
            return Mismatch(
                f"{subject} contains text that it must not.",
                f"no {json.dumps(part, ensure_ascii=False)}",
                text,
            )
    return None


def file_mismatch(path: str, wanted: Any, state: FileState) -> Mismatch | None:
    subject = f"The file `{path}`"
    if wanted is False:
        return None if state is False else Mismatch(f"{subject} exists, but must not.", "no file", "a file")
    if state is False:
        return Mismatch(
            f"{subject} does not exist.", "a file" if wanted is True else as_text(wanted), "no file"
        )
    if wanted is True:
        return None
    if state is True:
        return Mismatch(f"{subject} cannot be read as text.", as_text(wanted), "a folder, or binary data")
    if isinstance(wanted, str):
        message = f"{subject} differs from the expected text."
        return None if wanted == state else _difference(wanted, state, message)
    return next(filter(None, (text_mismatch(key, wanted[key], state, subject) for key in wanted)), None)


def part_like(wanted: Any, actual: Any) -> Any:
    """`actual` without the keys that `wanted` does not speak of."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return {key: part_like(wanted[key], actual[key]) for key in wanted if key in actual}
    if isinstance(wanted, list) and isinstance(actual, list):
        return [*map(part_like, wanted, actual), *actual[len(wanted) :]]
    return actual


def _pattern_mismatch(pattern: str, text: str, subject: str) -> Mismatch | None:
    import regex  # Unlike `re`, it can give up on a pattern that would backtrack for ever.

    try:
        found = regex.search(pattern, text, timeout=_PATTERN_SECONDS)
    except TimeoutError:
        return Mismatch("The pattern takes too long to match. Simplify its nested repeats.", pattern, text)
    except regex.error as error:
        return Mismatch(f"The pattern cannot be used: {error}.", pattern, text)
    return None if found else Mismatch(f"{subject} does not match the pattern.", pattern, text)


def _error_mismatch(wanted: str | bool, outcome: RunOutcome) -> Mismatch | None:
    shown = wanted if isinstance(wanted, str) else "any failure"
    if outcome.error is None:
        return Mismatch("The skill was expected to fail, but gave a result.", shown, as_text(outcome.result))
    if outcome.error.phase == "setup" and wanted is True:
        return Mismatch("The set-up failed, so the skill never ran.", shown, outcome.error.headline)
    if wanted is True or wanted == outcome.error.phase or shown in outcome.error.headline:
        return None
    return Mismatch("The skill failed, but with another error.", shown, outcome.error.headline)


def parsed_if_json(result: Any) -> Any:
    """Many skills return their JSON as a string."""
    try:
        return parse_json(result) if isinstance(result, str) else result
    except ValueError:
        return result


def _equal(one: Any, other: Any) -> bool:
    """As JSON values: 1 equals 1.0, but not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _difference(
    expected: Any, actual: Any, message: str = "The result differs from the expected one."
) -> Mismatch:
    # Text is shown bare, unless quotes are needed to see how it differs.
    bare = isinstance(expected, str) and isinstance(actual, str) and expected.split() != actual.split()
    left, right = (
        value if bare else json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
        for value in (expected, actual)
    )
    diff = difflib.unified_diff(left.split("\n"), right.split("\n"), "expected", "actual", lineterm="")
    return Mismatch(message, left, right, "\n".join(diff))
