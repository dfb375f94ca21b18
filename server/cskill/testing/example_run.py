"""Runs one example, and holds each of its turns against what that expects."""

import os
from typing import NamedTuple

from cskill.execution.outcome import OnEvent, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.llm.model import Model
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.own_folders import HOME, path_meant
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example
from cskill.testing.expectations import Mismatch, file_state, find_mismatch
from cskill.testing.requests import FolderPlaceholders, prepare_in_place
from cskill.testing.results import ExampleResult, TurnResult
from cskill.testing.scratch_runs import put_files, run_in_copy


class ExampleJob(NamedTuple):
    example: Example
    request: RunRequest
    start: str
    placeholders: FolderPlaceholders


async def run_example(
    job: ExampleJob,
    copy: ScratchCopy | None,
    *,
    user: UserSettings,
    model: Model | None,
    on_event: OnEvent | None,
) -> ExampleResult:
    example, request = job.example, job.request
    home = HOME if copy else os.path.expanduser("~")
    turns: list[TurnResult] = []

    def judge(outcome: RunOutcome) -> bool:
        expected = job.placeholders.expectations(example.turns[outcome.turn - 1].expected)
        files = {
            path: file_state(path_meant(path, job.start, home), copy.places if copy else None)
            for path in expected.get("files_after", ())
        }
        # The last turn that was taken comes here twice: as it ends, and when the run has ended.
        turns[outcome.turn - 1 :] = [
            TurnResult(expected, outcome, files, find_mismatch(expected, outcome, files))
        ]
        return outcome.ok or ("error" in expected and not outcome.was_refused)

    if copy:
        put_files(copy, request, job.start)
        outcome = await run_in_copy(copy, request, user=user, model=model, on_event=on_event, on_turn=judge)
    else:
        prepare_in_place(request)
        outcome = await run_skill(request, user=user, model=model, on_event=on_event, on_turn=judge)
    judge(outcome)

    deciding = next((turn for turn in turns if turn.mismatch), turns[-1])
    mismatch, ending = deciding.mismatch, deciding.outcome
    if mismatch is None and len(turns) < len(example.turns):
        actual = ending.error.headline if ending.error else ""
        mismatch = Mismatch("The run ended here, so the further turns were not taken.", "more turns", actual)
    if mismatch and example.then:
        mismatch = mismatch._replace(message=f"Turn {ending.turn}: {mismatch.message}")
    outcome = outcome._replace(result=ending.result, error=ending.error, turn=ending.turn)
    return ExampleResult(example, outcome, mismatch, tuple(turns), passes=int(mismatch is None))
