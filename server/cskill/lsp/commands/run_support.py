"""What running and testing share: their events, their marks, and the arguments of both."""

import os
from collections.abc import Callable

from cskill.base.errors import UsageError
from cskill.contract import ENGINES, EXAMPLES, Engine
from cskill.execution import outcome as events
from cskill.execution.outcome import Failure
from cskill.files.snapshot import Snapshot
from cskill.lsp.commands.call import CommandCall, Json
from cskill.lsp.workspace import Workspace
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill

RUN_EVENT = "cskill/runEvent"
_A_WEEK = 7 * 24 * 3600


def require_saved_examples(call: CommandCall, skill: Skill) -> None:
    if os.path.realpath(read_examples(Snapshot(), skill).path) in call.session.unsaved():
        raise UsageError(f"Save {EXAMPLES} first: it has unsaved changes.")


def chosen_engine(call: CommandCall) -> Engine | None:
    return call.choice("engine", ENGINES) or call.session.settings.engine


def chosen_timeout(call: CommandCall) -> float | None:
    """An example's own time-out would end a run that stands at a breakpoint."""
    return call.seconds("timeout") or (_A_WEEK if call.flag("inspect") else None)


def event_sender(call: CommandCall) -> Callable[[Json], None]:
    identifier, connection = call.optional("id", str), call.session.client.connection
    if identifier is None:
        return lambda _: None
    return lambda event: connection.notify(RUN_EVENT, {**event, "id": identifier})


def event_forwarder(call: CommandCall) -> events.OnEvent:
    send = event_sender(call)

    def forward(event: events.Event) -> None:
        if isinstance(event, events.Output):
            send({"kind": event.stream, "text": event.text})
        elif isinstance(event, events.CallBegan):
            send({"kind": "began", "call": event.call.to_json()})
        elif isinstance(event, events.Call):
            call.progress(event.summary)
            send({**event.to_json(), "call": event.id})
        elif isinstance(event, events.InspectorReady):
            send({"kind": "inspector", **event._asdict()})
            if call.optional("id", str) is None:
                call.session.client.tell(f"{call.skill.name} waits for a debugger at {event.url}")

    return forward


def mark_failure(call: CommandCall, skill: Skill, failure: Failure | None) -> None:
    if skill.is_agent:
        return
    # The run read the disk, so its lines mean nothing in a buffer that differs.
    if failure and failure.frames and call.session.differing_from_disk([failure.frames[0].path]):
        failure = None

    def record(workspace: Workspace) -> None:
        workspace.catch_up()
        workspace.touched |= workspace.marks.record(
            workspace.live.owner(skill.descriptor_path) or skill, failure
        )

    call.session.analysis.post(record)
