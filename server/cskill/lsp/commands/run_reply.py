"""What a run gave, as a reply to the client or as a text for the user."""

import json
from collections.abc import Sequence

from cskill.base.text import Span, one_line
from cskill.execution.outcome import Failure, RunOutcome
from cskill.execution.trace import trace_text
from cskill.files.snapshot import Snapshot
from cskill.ide.model import Place
from cskill.lsp.commands.arguments import Json
from cskill.lsp.commands.call import CommandCall
from cskill.operations.conversation import Conversation
from cskill.scratch.own_folders import path_shown
from cskill.testing.needs import start_of


async def run_reply(
    call: CommandCall, conversation: Conversation, earlier: Sequence[RunOutcome], outcome: RunOutcome
) -> Json:
    """`earlier` are the turns that have had no reply of their own."""
    request, name = conversation.request, call.skill.name
    start = start_of(Snapshot(), request)
    changed = [path_shown(path, start) for path in conversation.files]
    if call.is_background:
        ended = "printed" if outcome.engine == "shell" else "returned"
        prompts = [request.prompt, *(turn.prompt for turn in request.then)]
        text = _run_text(prompts, [*earlier, outcome], changed, call.base)
        await call.report(
            f"{name}-result.txt", f"{name} {ended if outcome.ok else 'failed'}", text, ok=outcome.ok
        )
    return await _located(call, outcome) | {
        "earlierTurns": [await _located(call, it._replace(calls=())) for it in earlier],
        "open": conversation.is_open,
        "changedFiles": changed,
    }


async def _located(call: CommandCall, outcome: RunOutcome) -> Json:
    """The `run` JSON, with a location for each frame."""
    reply = outcome.to_json(call.base)
    failures: list[tuple[Failure | None, Json | None]] = [(outcome.error, reply.get("error"))]
    failures += (
        (it.failure, listed.get("failure")) for it, listed in zip(outcome.calls, reply["calls"], strict=True)
    )
    frames = [
        pair
        for failure, listed in failures
        if failure and listed
        for pair in zip(failure.frames, listed["frames"], strict=True)
    ]
    places = [Place(path, Span(line, column, line, column)) for (path, line, column, _), _ in frames]
    for (_, listed_frame), location in zip(frames, await call.locate(places), strict=True):
        listed_frame["location"] = location
    return reply | {"turn": outcome.turn}


def _run_text(prompts: list[str], turns: list[RunOutcome], changed: list[str], base: str) -> str:
    outcome, results = turns[-1], [_ending_text(it, base) for it in turns]
    if len(turns) > 1:
        results = [
            f"--- turn {it.turn}: {one_line(prompts[it.turn - 1])} ---\n{text}"
            for it, text in zip(turns, results, strict=True)
        ]
    extras = {
        "stdout": "" if outcome.ok and outcome.engine == "shell" else outcome.stdout,
        "stderr": outcome.stderr,
        "calls": trace_text(outcome.calls),
        "changed, in the scratch copy only": "\n".join(changed),
        "notes": "\n".join(outcome.notes),
    }
    return "\n\n".join(
        [*results, *(f"--- {name} ---\n{text.rstrip()}" for name, text in extras.items() if text)]
    )


def _ending_text(outcome: RunOutcome, base: str) -> str:
    if outcome.error:
        return outcome.error.stack(base)
    if outcome.engine == "shell":
        return str(outcome.result).rstrip() or "(nothing)"
    if isinstance(outcome.result, str):
        return outcome.result or '""'
    return json.dumps(outcome.result, ensure_ascii=False, indent=2)
