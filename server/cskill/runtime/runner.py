"""Runs one skill. The command line, the server, the Python API and generation all come through here."""

import asyncio
import contextlib
import json
import os
import time

from cskill.errors import UsageError
from cskill.models.model import Model
from cskill.runtime.catalogue import Scope
from cskill.runtime.channel import Params
from cskill.runtime.engines import choose_engine
from cskill.runtime.loader import target_of
from cskill.runtime.model_calls import ModelCalls, ScriptedModel
from cskill.runtime.outcome import Failure, OnEvent, RunOutcome
from cskill.runtime.recorder import Recorder, milliseconds_since
from cskill.runtime.request import RunRequest
from cskill.runtime.run import Plan, Result, Run
from cskill.runtime.sessions import Memory, stored_session
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skill import contract
from cskill.skill.model import find_entry, start_folder
from cskill.workspace.snapshot import Snapshot

__all__ = ["RunOutcome", "RunRequest", "run_skill"]


async def run_skill(
    request: RunRequest,
    *,
    user: UserSettings,
    model: Model | None = None,
    on_event: OnEvent | None = None,
    stop: asyncio.Event | None = None,
) -> RunOutcome:
    """A skill's failure is an outcome; a run that cannot start is a `UsageError`.

    Without `model`, the user's settings apply. Setting `stop` gives an outcome with the phase `cancelled`;
    cancelling the task raises as usual. Either way, the skill's processes are gone by then.
    """
    began = time.monotonic()
    snapshot = Snapshot(request.overlay)
    limits = project_settings(snapshot, request.skill.folder).valid().limits
    plan = _plan(request, snapshot, limits.call_depth, limits.timeout)
    recorder = Recorder(limits.output, on_event)
    if plan.choice.surprising:
        how = "with the library's own arguments" if plan.choice.library else "on the built-in engine"
        recorder.note(f"This ran {how}: {plan.choice.reason}.")
    scripted = None if request.replies is None else ScriptedModel(request.replies)
    models = ModelCalls(scripted or model, user, plan.choice.runtime, recorder)
    target = target_of(snapshot, request.skill, plan.choice.runtime)
    ending: Result | Failure
    if isinstance(target, Failure):
        ending = target
    else:
        with _memory(request, user, plan.scope.start_dir) as memory:
            ending = await Run(plan, target, user, models, recorder, memory).complete(stop)
    calls = recorder.finish_calls()
    if recorder.listener_error:
        raise recorder.listener_error
    if scripted and scripted.asked < len(request.replies or ()) and isinstance(ending, Result):
        recorder.note(
            f"The skill used {scripted.asked} of the {len(request.replies or ())} scripted replies."
        )
    return RunOutcome(
        result=ending.value if isinstance(ending, Result) else None,
        error=ending if isinstance(ending, Failure) else None,
        engine=plan.choice.engine,
        runtime=plan.choice.runtime,
        duration_ms=milliseconds_since(began),
        stdout=recorder.text("stdout"),
        stderr=recorder.text("stderr"),
        truncated=recorder.truncated,
        calls=calls,
        replies=tuple(recorder.replies),
        notes=recorder.notes,
    )


def _plan(request: RunRequest, snapshot: Snapshot, call_depth: int, default_timeout: float) -> Plan:
    skill = request.skill
    if not skill.is_code:
        raise UsageError(f"`{skill.name}` has {skill.descriptor_name}; cskill runs only Code Skills.")
    if not snapshot.is_file(skill.descriptor_path):
        raise UsageError(f"{skill.folder} is not a skill: it has no {contract.DESCRIPTOR}.")
    if request.timeout is not None and not 0 < request.timeout < 1e9:
        raise UsageError(f"The time-out must be a positive number of seconds, not {request.timeout}.")
    choice = choose_engine(snapshot, skill, request.runtime, request.engine)
    if request.inspect is not None and find_entry(snapshot, skill) == contract.PYTHON_ENTRY:
        raise UsageError(f"The Node inspector cannot debug `{skill.name}`, which is a Python skill.")
    start_dir = request.start_dir or start_folder(skill.folder)
    return Plan(
        request=request,
        snapshot=snapshot,
        choice=choice,
        scope=Scope(skill.folder, start_dir, request.cwd or start_dir, choice.runtime),
        context=_context(request),
        call_depth=call_depth,
        timeout=request.timeout or (default_timeout if request.inspect is None else None),
    )


def _context(request: RunRequest) -> Params:
    try:
        context: Params = json.loads(json.dumps(dict(request.context), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(
            f"The context must be a JSON object, as it passes to another process: {error}."
        ) from None
    if request.attachments:
        given = context.get("attachments") or []
        if not isinstance(given, list):
            raise UsageError("Cannot add attachments: the context's `attachments` is not a list.")
        context["attachments"] = given + [_attachment(path) for path in request.attachments]
    return context


def _attachment(path: str) -> Params:
    import mimetypes

    if not os.path.isfile(path):
        raise UsageError(f"Cannot attach {path}: there is no such file.")
    return {
        "name": os.path.basename(path),
        "path": os.path.abspath(path),
        "mimeType": mimetypes.guess_type(path)[0] or "application/octet-stream",
        "size": os.path.getsize(path),
    }


def _memory(
    request: RunRequest, user: UserSettings, start_dir: str
) -> contextlib.AbstractContextManager[Memory]:
    if request.session is not None:
        return stored_session(user, start_dir, request.session)
    return contextlib.nullcontext(request.memory or Memory())
