"""Runs one skill. The command line, the server, the Python API and generation all come through here."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from cskill.execution.confinement.report import Confinement
from cskill.execution.loader import target_of
from cskill.execution.model_calls import ModelCalls, ScriptedModel
from cskill.execution.outcome import Failure, OnEvent, RunOutcome
from cskill.execution.plan import plan_for
from cskill.execution.recorder import Recorder, milliseconds_since
from cskill.execution.request import NextTurn, RunRequest
from cskill.execution.run import Result, Run, TurnHooks
from cskill.execution.sessions import Memory, stored_session
from cskill.execution.setup_advice import setup_notes
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.settings.user import UserSettings

__all__ = ["RunOutcome", "RunRequest", "run_skill"]

OnTurn = Callable[[RunOutcome], bool]
"""Is given the outcome of a turn that another follows, and says whether to go on."""


async def run_skill(
    request: RunRequest,
    *,
    user: UserSettings,
    model: Model | None = None,
    on_event: OnEvent | None = None,
    stop: asyncio.Event | None = None,
    on_turn: OnTurn = lambda outcome: outcome.ok,
    snapshot: Snapshot | None = None,
) -> RunOutcome:
    """A skill's failure is an outcome; a run that cannot start is a `UsageError`.

    Without `model`, the user's settings apply. Setting `stop` gives an outcome with the phase `cancelled`;
    cancelling the task raises as usual. Either way, the skill's processes are gone by then.
    """
    began = time.monotonic()
    plan = plan_for(request, snapshot or Snapshot(), user)
    recorder = Recorder(plan.limits.output, on_event)
    if plan.choice.surprising:
        how = "with the library's own arguments" if plan.choice.library else "on the built-in engine"
        recorder.note(f"This ran {how}: {plan.choice.reason}.")
    is_scripted = request.replies is not None or any(turn.replies is not None for turn in request.then)
    scripted = ScriptedModel(request.replies or ()) if is_scripted else None
    models = ModelCalls(scripted or model, user, plan, recorder)
    library = None if models.replaces_the_librarys else plan.choice.library
    confinement = Confinement(request, library and library.folder)

    def outcome_of(ending: Result | Failure) -> RunOutcome:
        return RunOutcome(
            result=ending.value if isinstance(ending, Result) else None,
            error=ending if isinstance(ending, Failure) else None,
            engine=plan.choice.engine,
            runtime=plan.choice.runtime.name,
            duration_ms=milliseconds_since(began),
            stdout=recorder.text("stdout"),
            stderr=recorder.text("stderr"),
            truncated=recorder.truncated,
            calls=recorder.calls,
            replies=tuple(recorder.replies),
            notes=recorder.notes,
            turn=recorder.turn or 1,
            used_network=confinement.used_network,
        )

    def on_begin(turn: NextTurn) -> None:
        nonlocal began
        if request.next_turn:
            began = time.monotonic()  # A conversation is timed turn by turn.
        if scripted and turn.replies is not None:
            scripted.go_on_with(turn.replies)

    target = target_of(plan.snapshot, request.skill, plan.choice.runtime, user.wording)
    if isinstance(target, Failure):
        return outcome_of(target)
    with _memory(request, user, plan.scope.start_dir) as memory, confinement:
        run = Run(plan, target, user, models, recorder, memory, confinement)
        ending = await run.complete(TurnHooks(lambda ended: on_turn(outcome_of(ended)), on_begin), stop)
    recorder.end_open_calls()
    if recorder.listener_error:
        raise recorder.listener_error
    if scripted and scripted.remark and isinstance(ending, Result):
        recorder.note(scripted.remark)
    outcome = outcome_of(ending)
    notes = (*outcome.notes, *setup_notes(plan, target, outcome))
    return outcome._replace(notes=notes, coverage=tuple(run.coverage))


def _memory(
    request: RunRequest, user: UserSettings, start_dir: str
) -> contextlib.AbstractContextManager[Memory]:
    if request.session is not None and request.memory is None:
        return stored_session(user, start_dir, request.session)
    return contextlib.nullcontext(request.memory or Memory())
