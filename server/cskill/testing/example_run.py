"""Runs one example, and holds each of its turns against what that expects."""

import os
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from cskill.base import paths
from cskill.execution.outcome import OnEvent, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.files import disk
from cskill.llm.model import Model
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.own_folders import HOME, path_meant
from cskill.secrets.known import DotenvFinder
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example
from cskill.testing.expectations import FileState, Mismatch, file_state
from cskill.testing.hiding import Hider
from cskill.testing.requests import FolderPlaceholders, prepare_in_place
from cskill.testing.results import ExampleResult, TurnResult
from cskill.testing.scratch_runs import as_examples_name_them, changed_since, put_files, run_in_copy
from cskill.testing.verdict import expected_of, find_mismatch

_UNSEEN_IN_PLACE = "In place, `nothing_else` holds only for calls: which files changed is not known."


class ExampleJob(NamedTuple):
    example: Example
    request: RunRequest
    start: str
    placeholders: FolderPlaceholders
    keeps_files: bool = False
    dotenvs: DotenvFinder | None = None
    """Shared by examples that cannot change the project."""


async def run_example(
    job: ExampleJob,
    copy: ScratchCopy | None,
    *,
    user: UserSettings,
    model: Model | None,
    on_event: OnEvent | None,
) -> ExampleResult:
    example, request = job.example, replace(job.request, is_judged=True)
    home = HOME if copy else os.path.expanduser("~")
    turns: list[TurnResult] = []
    before: Mapping[str, object] = {}

    def judge(outcome: RunOutcome) -> bool:
        expected = job.placeholders.expectations(expected_of(example, outcome.turn))
        files = {
            path: file_state(path_meant(path, job.start, home), copy.places if copy else None)
            for path in expected.get("files_after", ())
        }
        if copy and "nothing_else" in expected:
            files |= _unlisted(job, changed_since(before, copy))
        # The last turn that was taken comes here twice: as it ends, and when the run has ended.
        turns[outcome.turn - 1 :] = [
            TurnResult(expected, outcome, files, find_mismatch(expected, outcome, files))
        ]
        return outcome.ok or ("error" in expected and not outcome.was_refused)

    if copy:
        put_files(copy, request, job.start)
        before = copy.changed_files() if example.nothing_else or job.keeps_files else {}
        outcome = await run_in_copy(copy, request, user=user, model=model, on_event=on_event, on_turn=judge)
    else:
        prepare_in_place(request)
        outcome = await run_skill(request, user=user, model=model, on_event=on_event, on_turn=judge)
        if example.nothing_else:
            outcome = outcome._replace(notes=(*outcome.notes, _UNSEEN_IN_PLACE))
    judge(outcome)

    deciding = next((turn for turn in turns if turn.mismatch), turns[-1])
    mismatch, ending = deciding.mismatch, deciding.outcome
    if mismatch is None and len(turns) < len(example.turns):
        actual = ending.error.headline if ending.error else ""
        mismatch = Mismatch(
            "The run ended here, so the further turns were not taken.",
            "more turns",
            actual,
            failure=ending.error,
        )
    outcome = outcome._replace(result=ending.result, error=ending.error, turn=ending.turn)
    hider = Hider(example, request.skill, outcome, user, job.dotenvs)
    mismatch = mismatch and hider.mismatch(mismatch)
    if mismatch and example.then:
        mismatch = mismatch._replace(message=f"Turn {ending.turn}: {mismatch.message}")
    files = _told_apart(changed_since(before, copy), copy) if copy and job.keeps_files else {}
    return ExampleResult(
        example,
        outcome,
        mismatch,
        tuple(turns),
        passes=int(mismatch is None),
        changed_files=files,
        hider=hider,
    )


def _told_apart(files: Mapping[str, FileState], copy: ScratchCopy) -> dict[str, FileState]:
    """A binary file is known by its digest."""
    binary = {path: disk.read(copy.places.inside(path))[0] for path in files if files[path] is True}
    return {
        **files,
        **{
            path: f"binary data {sha256(it).hexdigest()}"
            for path, it in binary.items()
            if isinstance(it, bytes)
        },
    }


def _unlisted(job: ExampleJob, changed: Mapping[str, FileState]) -> dict[str, FileState]:
    start, expand = os.path.realpath(job.start), job.placeholders.expand
    listed = {
        path_meant(expand(it), start)
        for turn in job.example.turns
        for it in turn.expected.get("files_after", ())
    }
    others = {path: state for path, state in changed.items() if listed.isdisjoint(paths.ancestors(path))}
    return as_examples_name_them(others, start, job.placeholders.project)
