"""The commands that run a skill, test it, and save a run as an example."""

import asyncio
import json
import os
import uuid
from collections.abc import Callable
from typing import NamedTuple

from cskill.errors import UsageError
from cskill.ide.model import Place
from cskill.lsp.commands.call import Call, Json
from cskill.lsp.commands.lent_model import lent_model
from cskill.lsp.workspace import Workspace
from cskill.runtime import outcome as events
from cskill.runtime.outcome import Failure, RunOutcome
from cskill.runtime.recording import save_example
from cskill.runtime.request import ENGINES, Engine, RunRequest
from cskill.runtime.runner import run_skill
from cskill.runtime.testing import ExampleResult, example_named, request_for, results_json, run_examples
from cskill.skill.contract import EXAMPLES
from cskill.skill.examples import read_examples
from cskill.text import Span
from cskill.workspace.snapshot import Snapshot

RUN_EVENT = "cskill/runEvent"


class _FinishedRun(NamedTuple):
    request: RunRequest
    outcome: RunOutcome


async def run(call: Call) -> Json:
    request, identifier = _request(call), call.optional("id", str) or uuid.uuid4().hex
    notes = call.unsaved_notes(call.skill.folder)
    outcome = await _run_until_cancelled(call, request)
    outcome = outcome._replace(notes=(*outcome.notes, *notes))
    call.memory.keep(identifier, _FinishedRun(request, outcome))
    _mark(call, outcome.error)
    name = call.skill.name
    if call.is_background:
        headline = f"{name} {'returned' if outcome.ok else 'failed'}"
        await call.report(f"{name}-result.txt", headline, _run_text(outcome, call.base), ok=outcome.ok)
    reply = {**outcome.to_json(call.base), "id": identifier}
    if outcome.error:
        places = [
            Place(path, Span(line, column, line, column)) for path, line, column, _ in outcome.error.frames
        ]
        for frame, location in zip(reply["error"]["frames"], await call.locate(places), strict=True):
            frame["location"] = location
    return reply


async def test(call: Call) -> Json:
    send = _sender(call)

    def on_result(result: ExampleResult) -> None:
        call.progress(f"{result.example.name}: {'passed' if result.ok else 'failed'}")
        send({"kind": "example", **result.to_json(call.base)})

    results = await run_examples(
        call.skill,
        user=call.session.settings.user,
        model=lent_model(call.session),
        names=call.strings("examples") or None,
        runtime=call.runtime,
        engine=_engine(call),
        timeout=call.seconds("timeout"),
        on_result=on_result,
        on_event=_forwarder(call),
    )
    _mark(call, next((failure.outcome.error for failure in results.failures if failure.outcome.error), None))
    details = [
        f"{len(results.results) - len(results.failures)} of {len(results.results)} examples passed.",
        *(f"{EXAMPLES}:{span.line + 1}: {message}" for message, span in results.problems),
        *(f"{failure.example.name}: {failure.explanation(call.base)}" for failure in results.failures),
        *call.unsaved_notes(call.skill.folder),
    ]
    await call.report(f"{call.skill.name}-tests.txt", call.skill.name, "\n\n".join(details), ok=results.ok)
    return results_json([results], call.base)


async def save_run(call: Call) -> Json:
    finished = call.memory.find(_FinishedRun, call.required("id", str))
    if finished is None:
        raise UsageError("This run is no longer known. Run the skill again.")
    if os.path.realpath(read_examples(Snapshot(), finished.request.skill).path) in call.session.unsaved():
        raise UsageError(f"Save {EXAMPLES} first: it has unsaved changes.")
    path, example = save_example(*finished, call.required("name", str), replace=call.flag("force"))
    call.session.report_changes([path])
    # Not through the converter's text, as an open editor has yet to reload the file.
    uri = await call.session.analysis.ask(lambda workspace: workspace.convert.uri(path))
    start = {"line": example.span.line, "character": 0}
    return {"ok": True, "location": {"uri": uri, "range": {"start": start, "end": start}}}


def _engine(call: Call) -> Engine | None:
    return call.choice("engine", ENGINES) or call.session.settings.engine


def _request(call: Call) -> RunRequest:
    given = {
        "prompt": call.optional("prompt", str),
        "context": call.optional("context", dict),
        "attachments": [call.path("attachments", uri) for uri in call.strings("attachments")] or None,
        "session": call.optional("session", str),
        "timeout": call.seconds("timeout"),
        "runtime": call.runtime,
        "engine": _engine(call),
        "inspect": 0 if call.flag("inspect") else None,
    }
    options: Json = {name: value for name, value in given.items() if value is not None}
    if (name := call.optional("example", str)) is None:
        return RunRequest(call.skill, **options)
    return request_for(
        call.skill, example_named(read_examples(Snapshot(), call.skill).examples, name), **options
    )


async def _run_until_cancelled(call: Call, request: RunRequest) -> RunOutcome:
    """A cancelled run still has an outcome, with what it printed so far."""
    stop, user, model = asyncio.Event(), call.session.settings.user, lent_model(call.session)
    task = asyncio.create_task(
        run_skill(request, user=user, model=model, on_event=_forwarder(call), stop=stop)
    )
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        stop.set()
        return await task


def _sender(call: Call) -> Callable[[Json], None]:
    identifier, connection = call.optional("id", str), call.session.client.connection
    if identifier is None:
        return lambda _: None
    return lambda event: connection.notify(RUN_EVENT, {**event, "id": identifier})


def _forwarder(call: Call) -> events.OnEvent:
    send = _sender(call)

    def forward(event: events.Event) -> None:
        if isinstance(event, events.Output):
            send({"kind": event.stream, "text": event.text})
        elif isinstance(event, events.Call):
            call.progress(event.summary)
            send(event.to_json())
        else:
            send({"kind": "inspector", **event._asdict()})
            if call.optional("id", str) is None:
                call.session.client.tell(f"{call.skill.name} waits for a debugger at {event.url}")

    return forward


def _mark(call: Call, failure: Failure | None) -> None:
    skill = call.skill
    # The run read the disk, so its lines mean nothing in a buffer that differs.
    if failure and failure.frames and call.session.differing_from_disk([failure.frames[0].path]):
        failure = None

    def record(workspace: Workspace) -> None:
        workspace.catch_up()
        workspace.touched |= workspace.marks.record(
            workspace.live.owner(skill.descriptor_path) or skill, failure
        )

    call.session.analysis.post(record)


def _run_text(outcome: RunOutcome, base: str) -> str:
    if outcome.error:
        main = outcome.error.stack(base)
    elif isinstance(outcome.result, str):
        main = outcome.result or '""'
    else:
        main = json.dumps(outcome.result, ensure_ascii=False, indent=2)
    calls = "\n".join("  " * call.depth + call.summary for call in outcome.calls)
    extras = {
        "stdout": outcome.stdout,
        "stderr": outcome.stderr,
        "calls": calls,
        "notes": "\n".join(outcome.notes),
    }
    return "\n\n".join([main, *(f"--- {name} ---\n{text.rstrip()}" for name, text in extras.items() if text)])
