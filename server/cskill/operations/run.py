"""One run that a user asks for: by itself or from an example, in place or in a scratch copy."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from cskill.execution.outcome import OnEvent, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.settings.user import UserSettings
from cskill.skills.discovery import project_root
from cskill.skills.examples import Example, read_examples
from cskill.skills.model import Skill
from cskill.testing.requests import FolderPlaceholders, example_named, prepare_in_place, request_for
from cskill.testing.scratch_runs import ScratchRun, run_in_scratch


class RequestedRun(NamedTuple):
    request: RunRequest
    in_scratch: bool
    example: Example | None = None


def requested_run(
    skill: Skill,
    options: dict[str, Any],
    *,
    example: str | None,
    scratch: bool,
    in_place: bool,
    user: UserSettings,
    is_saved: bool = False,
) -> RequestedRun:
    """`options` are fields of the request, None where the user said nothing. Its `cwd` is only a default."""
    snapshot = Snapshot()
    if example is None and skill.traits.is_skill_md:
        return _requested_command(snapshot, skill, options, user, scratch=scratch, is_saved=is_saved)
    if example is None and not scratch:
        return RequestedRun(_as_given(skill, options, is_saved), False)
    found = read_examples(snapshot, skill)
    # With the file's defaults, a run that is saved is the run that its test will make.
    chosen = found.defaults if example is None else example_named(found.examples, example)
    if example is not None or chosen.start_dir or chosen.working_dir or chosen.fixtures or chosen.files:
        options = options | {"cwd": None}
    if example is None and is_saved and chosen.network is None:
        options = options | {"network": True}  # Only so can it be seen whether the example needs it.
    if example is None and options.get("context"):
        options = options | {
            "context": {**FolderPlaceholders(snapshot, skill).expand(chosen.context), **options["context"]}
        }
    return RequestedRun(request_for(snapshot, skill, chosen, **options), not in_place, chosen)


def _as_given(skill: Skill, options: dict[str, Any], is_saved: bool) -> RunRequest:
    given = {key: it for key, it in options.items() if it is not None}
    return RunRequest(skill, **given, network=is_saved or None)


def _requested_command(
    snapshot: Snapshot,
    skill: Skill,
    options: dict[str, Any],
    user: UserSettings,
    *,
    scratch: bool,
    is_saved: bool,
) -> RequestedRun:
    """An example's working folder starts empty, so it is given the user's files that the command names."""
    from cskill.testing.command_inputs import with_inputs

    cwd = options.get("start_dir") or options.get("cwd") or project_root(snapshot, skill)
    options = options | {"start_dir": None, "cwd": None}
    if not scratch:
        request = _as_given(skill, options | {"start_dir": cwd, "cwd": cwd}, is_saved)
        return RequestedRun(with_inputs(snapshot, request, cwd, user), False)
    defaults = read_examples(snapshot, skill).defaults
    network = (is_saved and defaults.network is None) or None
    request = request_for(snapshot, skill, defaults, **options, network=network)
    return RequestedRun(with_inputs(snapshot, request, cwd, user), True, defaults)


async def perform_run(
    requested: RequestedRun,
    *,
    user: UserSettings,
    model: Model | None = None,
    on_event: OnEvent | None = None,
    stop: asyncio.Event | None = None,
    on_turn: Callable[[RunOutcome], None] = lambda outcome: None,
) -> ScratchRun:
    """`on_turn` hears of each turn but the last. In place, the files that changed are not known."""
    request, in_scratch, example = requested

    def goes_on(outcome: RunOutcome) -> bool:
        written = example.turns[outcome.turn - 1 : outcome.turn] if example else ()
        may_fail = any("error" in turn.expected for turn in written) and not outcome.was_refused
        is_expected = outcome.ok or may_fail
        if is_expected:
            on_turn(outcome)
        return is_expected

    if in_scratch:
        return await run_in_scratch(
            request, user=user, model=model, on_event=on_event, stop=stop, on_turn=goes_on
        )
    if example:
        prepare_in_place(request)
    return ScratchRun(
        await run_skill(request, user=user, model=model, on_event=on_event, stop=stop, on_turn=goes_on), {}
    )
