"""Holds a run's outcome against what an example expects."""

import difflib
import json
from typing import Any, NamedTuple

from cskill.runtime.outcome import RunOutcome
from cskill.skill.examples import Example, parse_json

_PATTERN_SECONDS = 1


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


def find_mismatch(example: Example, outcome: RunOutcome) -> Mismatch | None:
    expected, error = example.expected, outcome.error
    if "error" in expected:
        return _error_mismatch(expected["error"], outcome)
    if error:
        wanted = next(iter(expected.values()))
        return Mismatch(f"The skill failed in the phase `{error.phase}`.", as_text(wanted), error.headline)
    result, text = outcome.result, as_text(outcome.result)
    if "result" in expected and not _equal(expected["result"], result):
        return _difference(expected["result"], result)
    if "result_json" in expected and not _equal(expected["result_json"], result):
        parsed = _parsed_if_json(result)
        if not _equal(expected["result_json"], parsed):
            return _difference(expected["result_json"], parsed)
    for part in expected.get("contains", ()):
        if part not in text:
            return Mismatch("The result does not contain the expected text.", part, text)
    return _pattern_mismatch(expected["matches"], text) if "matches" in expected else None


def _pattern_mismatch(pattern: str, text: str) -> Mismatch | None:
    import regex  # Unlike `re`, it can give up on a pattern that would backtrack for ever.

    try:
        found = regex.search(pattern, text, timeout=_PATTERN_SECONDS)
    except TimeoutError:
        return Mismatch("The pattern takes too long to match. Simplify its nested repeats.", pattern, text)
    except regex.error as error:
        return Mismatch(f"The pattern cannot be used: {error}.", pattern, text)
    return None if found else Mismatch("The result does not match the pattern.", pattern, text)


def _error_mismatch(wanted: str | bool, outcome: RunOutcome) -> Mismatch | None:
    shown = wanted if isinstance(wanted, str) else "any failure"
    if outcome.error is None:
        return Mismatch("The skill was expected to fail, but gave a result.", shown, as_text(outcome.result))
    if wanted is True or wanted == outcome.error.phase or shown in outcome.error.headline:
        return None
    return Mismatch("The skill failed, but with another error.", shown, outcome.error.headline)


def _parsed_if_json(result: Any) -> Any:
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


def _difference(expected: Any, actual: Any) -> Mismatch:
    # Text is shown bare, unless quotes are needed to see how it differs.
    bare = isinstance(expected, str) and isinstance(actual, str) and expected.split() != actual.split()
    left, right = (
        value if bare else json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True)
        for value in (expected, actual)
    )
    diff = difflib.unified_diff(left.split("\n"), right.split("\n"), "expected", "actual", lineterm="")
    return Mismatch("The result differs from the expected one.", left, right, "\n".join(diff))
