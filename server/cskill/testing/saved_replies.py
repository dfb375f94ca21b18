"""The `replies` with which an example repeats the model's part in a run."""

from typing import Any

from cskill.base.errors import UsageError
from cskill.execution.outcome import Call, RunOutcome
from cskill.execution.script_faults import choices_made
from cskill.skills.scripted_replies import FailedReply, ScriptedReply, as_written


def replies_of(outcome: RunOutcome) -> list[Any]:
    """As they are written. Raises `UsageError` for a run that no replies repeat."""
    calls = outcome.calls_with_setup
    choices, left_out = (
        choices_made(outcome),
        {_reply_behind(call, calls) for call in calls if call.is_rejected},
    )
    replies: list[ScriptedReply] = []
    for call in (call for call in calls if call.kind == "model" and call.id not in left_out):
        if call.reply is not None:
            replies.append(choices.get(call.id, call.reply))
        elif call.failure and outcome.unused_replies is not None:
            replies.append(FailedReply(call.failure.message))
        else:
            raise UsageError(
                "The run was not saved: a model call got no reply. To test that, write an example with "
                '`replies = [{ error = "…" }]`.'
            )
    return [as_written(reply) for reply in replies]


def _reply_behind(rejected: Call, calls: list[Call]) -> int:
    """A planner's slip would fail the example. It is left out if it ran nothing and was mended."""
    of_planner = [call for call in calls if call.parent == rejected.parent]
    asked = [call.id for call in of_planner if call.kind == "model"]
    before, after = [at for at in asked if at < rejected.id], [at for at in asked if at > rejected.id]
    if rejected.kind == "step" and before and after:
        has_run = any(call.kind == "skill" and before[-1] < call.id < after[0] for call in calls)
        if not has_run and not any(call.is_rejected for call in of_planner if call.id > after[-1]):
            return before[-1]
    raise UsageError(f"The run was not saved, as its example would fail. {rejected.error}")
