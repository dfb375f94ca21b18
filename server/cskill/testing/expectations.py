"""Holds a result, an error, a text or a file against what an example expects of it."""

import difflib
import hashlib
import json
import os
import re
from typing import Any, NamedTuple

from cskill.base.strict_json import parse_json
from cskill.base.text import decode
from cskill.execution.outcome import Failure
from cskill.files import disk
from cskill.scratch.places import Places
from cskill.testing.wildcards import with_wildcards

_PATTERN_SECONDS = 1


FileState = str | bool
"""A file's text, True for what is there but is no text, and False for nothing."""


class Mismatch(NamedTuple):
    message: str
    expected: str
    actual: str
    diff: str = ""
    """A unified diff, where the two are meant to be equal."""
    failure: Failure | None = None
    """What was thrown, where that is the cause."""
    is_of_ending: bool = False
    """It is about how a skill ended, so an earlier fault may lie behind it."""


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


def ending_mismatch(
    key: str, wanted: Any, result: Any, failure: Failure | None, skill: str | None = None
) -> Mismatch | None:
    """For a key of `OF_ENDING`. `skill` is the name of a called skill."""
    subject = f"The result of `{skill}`" if skill else "The result"
    differs = f"{subject} differs from the expected one."
    result = failure.stdout if failure and failure.stdout is not None else result
    match key:
        case "error":
            found = _error_mismatch(wanted, result, failure, f"The skill `{skill}`" if skill else "The skill")
        case "result":
            found = value_mismatch(wanted, result, differs)
        case "result_json":
            found = value_mismatch(wanted, result, differs) and value_mismatch(
                wanted, parsed_if_json(result), differs
            )
        case "result_has":
            found = value_mismatch(
                wanted, part_like(wanted, parsed_if_json(result)), f"{subject} lacks a part that is expected."
            )
        case _:
            found = text_mismatch(key, wanted, as_text(result), subject)
    return found and found._replace(is_of_ending=True)


def whole_or_parts_mismatch(wanted: Any, text: str, subject: str) -> Mismatch | None:
    """`wanted` is the whole text, or a table of `OF_TEXT`."""
    if isinstance(wanted, str):
        return value_mismatch(wanted, text, f"{subject} differs from the expected text.")
    return next(filter(None, (text_mismatch(key, wanted[key], text, subject) for key in wanted)), None)


def value_mismatch(wanted: Any, actual: Any, message: str) -> Mismatch | None:
    actual = with_wildcards(wanted, actual)
    return None if equal(wanted, actual) else difference(wanted, actual, message)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def text_mismatch(key: str, wanted: Any, text: str, subject: str) -> Mismatch | None:
    if key == "matches":
        return _pattern_mismatch(wanted, text, subject)
    if key == "sha256":
        return (
            None
            if wanted == digest(text)
            else Mismatch(f"{subject} has changed.", f"the digest {wanted}", text)
        )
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
    return whole_or_parts_mismatch(wanted, state, subject)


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


def _error_mismatch(
    wanted: str | bool, result: Any, failure: Failure | None, subject: str
) -> Mismatch | None:
    shown = wanted if isinstance(wanted, str) else "any failure"
    if failure is None:
        return Mismatch(f"{subject} was expected to fail, but gave a result.", shown, as_text(result))
    if failure.phase == "setup" and wanted is True:
        return Mismatch(
            "The set-up failed, so the skill never ran.", shown, failure.headline, failure=failure
        )
    if failure.phase == "dependency" and wanted is True:
        return Mismatch("Something that it needs is not installed.", shown, failure.headline, failure=failure)
    if re.fullmatch(r"exit code \d+", shown) and failure.stdout is not None:
        is_met = shown == failure.name
    else:
        is_met = wanted in (True, failure.phase) or shown in failure.headline or shown in failure.stderr
    if is_met:
        return None
    return Mismatch(f"{subject} failed, but with another error.", shown, failure.headline, failure=failure)


def parsed_if_json(result: Any) -> Any:
    """Many skills return their JSON as a string."""
    try:
        return parse_json(result) if isinstance(result, str) else result
    except ValueError:
        return result


def equal(one: Any, other: Any) -> bool:
    """As JSON values: 1 equals 1.0, but not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def difference(expected: Any, actual: Any, message: str) -> Mismatch:
    # Text is shown bare, unless quotes are needed to see how it differs.
    bare = isinstance(expected, str) and isinstance(actual, str) and expected.split() != actual.split()
    left, right = (
        value if bare else json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
        for value in (expected, actual)
    )
    diff = difflib.unified_diff(left.split("\n"), right.split("\n"), "expected", "actual", lineterm="")
    return Mismatch(message, left, right, "\n".join(diff))
