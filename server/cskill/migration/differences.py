"""How two runs of one example differ, in what they gave, called and wrote."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.lazy_pattern import lazy_pattern
from cskill.changes.model import after_moves
from cskill.execution.outcome import Call, Failure
from cskill.testing.call_expectations import calls_for
from cskill.testing.expectations import Mismatch, as_text
from cskill.testing.results import ExampleResult

_WORD = lazy_pattern(r"\w+|.", re.DOTALL)
_ABSENT = "none"
_SHOWN_BEFORE, _SHOWN = 30, 120


def first_difference(
    before: ExampleResult, after: ExampleResult, again: ExampleResult, moves: Sequence[Move], folder: str
) -> Mismatch | None:
    """`again` repeats `before`. What differs between those two, such as a time, is passed over.

    `moves` lead from the earlier paths to the later ones, and files are named from `folder`.
    """
    earlier, later, repeated = (dict(_aspects(run, moves, folder)) for run in (before, after, again))
    files, repeated_files = ({it for it in run if it.startswith("The file")} for run in (earlier, repeated))
    for aspect in earlier | later:
        texts = [run.get(aspect, _ABSENT) for run in (earlier, later, repeated)]
        # Where files get names of chance, a new name shows nothing. Nor does a tier that was ignored before.
        is_new_file = aspect.startswith("The file") and files == repeated_files
        if (aspect in earlier or is_new_file) and _differ(*texts):
            return Mismatch(aspect, texts[0], texts[1])
    return None


def described(found: Mismatch) -> str:
    start = max(0, len(os.path.commonprefix([found.expected, found.actual])) - _SHOWN_BEFORE)  # noqa: RUF071
    before, after = (excerpt(text, start) for text in (found.expected, found.actual))
    return f"{found.message} differs. Before: {before} Now: {after}"


def excerpt(text: str, start: int = 0) -> str:
    part = " ".join(text[start : start + _SHOWN].split())
    return f"`{'…' * bool(start)}{part}{'…' * (len(text) > start + _SHOWN)}`."


def _differ(earlier: str, later: str, repeated: str) -> bool:
    if earlier == repeated:
        return earlier != later
    words = [_WORD.findall(text) for text in (earlier, later, repeated)]
    if len(words[0]) != len(words[2]) or _ABSENT in (earlier, repeated):
        return False
    return len(words[0]) != len(words[1]) or any(
        one == same != other for one, other, same in zip(*words, strict=True)
    )


def _aspects(result: ExampleResult, moves: Sequence[Move], folder: str) -> Iterator[tuple[str, str]]:
    for turn in result.turns:
        outcome, when = turn.outcome, f" in turn {turn.outcome.turn}" * bool(result.example.then)
        yield f"The result{when}", _ending(outcome.result, outcome.error)
        for key, subject in (
            ("calls", "What the called skills got and gave"),
            ("asked", "What the model was asked"),
            ("host_calls", "What the host's functions got"),
        ):
            entries = list(map(_entry, calls_for(key, outcome)))
            yield subject + when, "; ".join(sorted(entries) if outcome.has_overlaps else entries) or "nothing"
        for number, call in enumerate(calls_for("asked", outcome) if not outcome.has_overlaps else (), 1):
            yield from [(f"The model of call {number}{when}", call.chosen_model)] if call.chosen_model else ()
    for path, state in result.changed_files.items():
        shown = state if isinstance(state, str) else "a folder" if state else "removed"
        yield f"The file `{paths.relative(after_moves(path, moves), folder)}`", shown


def _ending(result: Any, failure: Failure | None) -> str:
    return f"fails with {failure.message}" if failure else as_text([result])[1:-1]


def _entry(call: Call) -> str:
    if call.kind == "skill":
        return f"{call.skill}({as_text([call.prompt])[1:-1]}) gave {_ending(call.result, call.failure)}"
    return f"{call.name}{as_text(list(call.args))}" if call.kind == "host" else call.asked or ""
