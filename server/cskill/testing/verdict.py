"""Whether a turn of an example passed, and else the first cause of its failure.

A turn is judged in the order in which things happened, so that the first mismatch is the first cause.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from cskill.execution.outcome import Call, RunOutcome
from cskill.execution.script_faults import unused_message
from cskill.skills.example_keys import OF_CALLS
from cskill.skills.examples import Example
from cskill.testing.call_expectations import list_mismatch
from cskill.testing.call_faults import faults_below
from cskill.testing.expectations import (
    FileState,
    Mismatch,
    as_text,
    difference,
    ending_mismatch,
    file_mismatch,
)


def expected_of(example: Example, turn: int) -> Mapping[str, Any]:
    """With what the example's flags imply. The turns count from 1."""
    expected = dict(example.turns[turn - 1].expected)
    if example.any_order:
        expected["any_order"] = True
    if example.nothing_else:
        expected |= {key: [] for key in OF_CALLS if key not in expected}
        expected["host_calls"] = [entry | {"nothing_else": True} for entry in expected["host_calls"]]
        expected |= {"nothing_else": True} if turn == len(example.turns) else {}
    return expected


def find_mismatch(
    expected: Mapping[str, Any], outcome: RunOutcome, files: Mapping[str, FileState]
) -> Mismatch | None:
    """`files` has the paths of `files_after`, and for `nothing_else` those that changed besides."""
    found = next(_mismatches(expected, outcome, files), None)
    if (
        found
        and expected.keys() & OF_CALLS
        and not any(_mismatches({**expected, "any_order": True}, outcome, files))
    ):
        advice = "Only the order of the calls differs. If they run side by side, say `any_order = true`."
        return found._replace(message=f"{found.message} {advice}")
    return found


def mismatch_of(
    key: str, expected: Mapping[str, Any], outcome: RunOutcome, files: Mapping[str, FileState]
) -> Mismatch | None:
    wanted = expected[key]
    if key in OF_CALLS:
        return listed[1] if (listed := list_mismatch(key, expected, outcome)) else None
    if key == "files_after":
        return next(filter(None, (file_mismatch(path, wanted[path], files[path]) for path in wanted)), None)
    if key == "nothing_else":
        others = [path for path in files if path not in expected.get("files_after", ())]
        message = "Other files changed than `files_after` lists."
        return difference([], others, message) if others else None
    found = None if key == "any_order" else ending_mismatch(key, wanted, outcome.result, outcome.error)
    # As in a shell's `$(…)`, a command's last line end need not be written.
    if found and key == "result" and outcome.engine == "shell" and isinstance(wanted, str):
        return ending_mismatch(key, f"{wanted}\n", outcome.result, outcome.error) and found
    return found


def fault_of(expected: Mapping[str, Any], outcome: RunOutcome) -> Mismatch | None:
    """What is wrong with the run itself, and so is no value to expect."""
    below = (mismatch for _, mismatch in faults_below(expected, outcome))
    return next(below, None) or _failure(expected, outcome) or _unused_replies(outcome)


def _mismatches(
    expected: Mapping[str, Any], outcome: RunOutcome, files: Mapping[str, FileState]
) -> Iterator[Mismatch]:
    failure = _failure(expected, outcome)
    # These end a run wherever it stands, so its calls explain nothing.
    if failure and (not outcome.has_all_calls or not failure.failure or failure.failure.phase != "action"):
        yield failure
    lists = [it for key in OF_CALLS if key in expected and (it := list_mismatch(key, expected, outcome))]
    at_calls = [*faults_below(expected, outcome), *((call, it) for call, it in lists if call)]
    if at_calls:
        yield _first_cause(at_calls, outcome)
    if failure:
        yield failure
    yield from (mismatch for _, mismatch in lists)
    if unused := _unused_replies(outcome):
        yield unused
    yield from filter(None, (mismatch_of(key, expected, outcome, files) for key in expected))


def _first_cause(found: list[tuple[Call, Mismatch]], outcome: RunOutcome) -> Mismatch:
    """The earliest. But a call that ended wrongly is explained by what went wrong within it."""
    call, mismatch = min(found, key=lambda it: it[0].id)
    within = {call.id}
    for later in outcome.calls[call.id :]:
        if later.parent in within:
            within.add(later.id)
    inner = [it for it in found if it[0].id in within and it[0].id != call.id]
    if inner and mismatch.is_of_ending:
        return _first_cause(inner, outcome)
    # The run's own stack also has the way there.
    error, thrown = outcome.error, mismatch.failure
    is_passed_on = error and thrown and thrown.frames and error.frames[:1] == thrown.frames[:1]
    return mismatch._replace(failure=error) if is_passed_on else mismatch


def _failure(expected: Mapping[str, Any], outcome: RunOutcome) -> Mismatch | None:
    error = outcome.error
    if error and ("error" not in expected or outcome.was_refused):
        wanted = as_text(next(iter(expected.values()), "a result"))
        who = "set-up" if error.phase == "setup" else "skill"
        message = (
            "The command failed."
            if outcome.engine == "shell"
            else f"The {who} failed in the phase `{error.phase}`."
        )
        return Mismatch(message, wanted, error.headline, failure=error)
    if not outcome.has_all_calls:
        return Mismatch(
            "The run made too many calls to be judged.", "fewer calls", f"over {len(outcome.calls):,}"
        )
    return None


def _unused_replies(outcome: RunOutcome) -> Mismatch | None:
    if not outcome.unused_replies:
        return None
    left = f"{len(outcome.unused_replies)} left over"
    return Mismatch(unused_message(outcome.unused_replies), "a model call for each reply", left)
