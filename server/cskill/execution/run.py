"""Runs one skill. The command line, the server, the Python API and generation all come through here."""

import asyncio

from cskill.execution.agent_call import AgentCall
from cskill.execution.harness import Harness
from cskill.execution.outcome import OnEvent, OnTurn, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.runnable import Runnable
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.settings.user import UserSettings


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
    harness = Harness(request, snapshot or Snapshot(), user, model, on_event, on_turn)
    return await harness.complete(_runnable_in(harness), stop)


def require_runnable(request: RunRequest, user: UserSettings) -> None:
    """Raises the `UsageError` that the run would raise before it starts a process."""
    _runnable_in(Harness(request, Snapshot(), user))


def _runnable_in(harness: Harness) -> Runnable:
    if harness.request.skill.traits.is_skill_md:
        from cskill.execution.commands.shell_command import ShellCommand

        return ShellCommand(harness)
    return AgentCall(harness)
