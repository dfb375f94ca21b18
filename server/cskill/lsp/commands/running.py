"""The commands that run a skill, go on with a run, and save one as an example."""

import asyncio
import json
import pickle
import uuid
from dataclasses import dataclass
from typing import NamedTuple

from lsprotocol import types

from cskill.base.errors import UsageError
from cskill.base.text import Span
from cskill.execution.outcome import RunOutcome
from cskill.execution.request import NextTurn
from cskill.execution.run import require_runnable
from cskill.execution.trace import trace_text
from cskill.files.snapshot import Snapshot
from cskill.ide.model import Place
from cskill.lsp.commands.arguments import (
    Arguments,
    Json,
    OfFolder,
    OfSkillOrAgent,
    Path,
    RuntimeName,
)
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.lent_model import lent_model
from cskill.lsp.commands.run_support import (
    RunOptions,
    event_forwarder,
    mark_failure,
    require_saved_examples,
)
from cskill.operations.conversation import Conversation
from cskill.operations.graph import graph_of
from cskill.operations.run import RequestedRun, requested_run
from cskill.scratch.own_folders import path_shown
from cskill.testing.needs import start_of
from cskill.testing.saving import save_example

_MOST_CONVERSATIONS = 8


class _FinishedRun(NamedTuple):
    """What saving a run as an example needs. As bytes, whose size is known and far below that of objects."""

    pickled: bytes


@dataclass(frozen=True, kw_only=True)
class _RunFields(RunOptions):
    prompt: str | None = None
    context: Json | None = None
    attachments: tuple[Path, ...] = ()
    session: str | None = None
    example: str | None = None
    scratch: bool = False
    edit: bool = False
    open: bool = False
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class RunArguments(OfSkillOrAgent, _RunFields):
    pass


@dataclass(frozen=True, kw_only=True)
class AskArguments(OfFolder, _RunFields):
    pass


@dataclass(frozen=True, kw_only=True)
class OfRun(Arguments):
    id: str


@dataclass(frozen=True, kw_only=True)
class TurnArguments(OfRun):
    prompt: str = ""
    context: Json | None = None


@dataclass(frozen=True, kw_only=True)
class SaveArguments(OfRun):
    name: str = ""
    force: bool = False
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class GraphArguments(OfFolder):
    runtime: RuntimeName | None = None


async def run(call: CommandCall, arguments: RunArguments) -> Json:
    return await _run(call, arguments)


async def ask(call: CommandCall, arguments: AskArguments) -> Json:
    return await _run(call, arguments)


async def _run(call: CommandCall, arguments: _RunFields) -> Json:
    identifier, stays_open = arguments.id or uuid.uuid4().hex, arguments.open
    if stays_open and arguments.example is not None:
        raise UsageError("An example has its own turns, so its run cannot stay open.")
    if arguments.edit:
        raise UsageError("This command has a placeholder. Fill it in, and then run it.")
    requested, held = _requested(call, arguments), call.memory.conversations
    if arguments.dry_run:
        await asyncio.to_thread(require_runnable, requested.request, call.user)
        return {"ok": True}
    await _end(call, identifier)
    if stays_open and len(held) >= _MOST_CONVERSATIONS:
        await _end(call, next(iter(held)))
    user, model = call.user, lent_model(call.session, call.skill)
    conversation = Conversation(
        requested, stays_open=stays_open, user=user, model=model, on_event=event_forwarder(call, arguments.id)
    )
    if stays_open:
        held[identifier] = conversation
        call.memory.track(conversation.task)
    return await _reply(call, identifier, conversation)


async def next_turn(call: CommandCall, arguments: TurnArguments) -> Json:
    conversation = call.memory.conversations.get(arguments.id)
    if conversation is None or not conversation.is_open:
        raise UsageError("This run does not wait for a turn. Run the skill again.")
    call.skill = conversation.request.skill
    context = {**conversation.request.context, **(arguments.context or {})}
    conversation.say(NextTurn(arguments.prompt, context))
    return await _reply(call, arguments.id, conversation)


async def end_run(call: CommandCall, arguments: OfRun) -> Json:
    await _end(call, arguments.id)
    return {"ok": True}


async def _end(call: CommandCall, identifier: str) -> None:
    conversation = call.memory.conversations.pop(identifier, None)
    if conversation:
        was_between_turns = len(conversation.outcomes) > len(conversation.request.then)
        await conversation.end()
        if was_between_turns:
            _remember(call, identifier, conversation)


def _remember(call: CommandCall, identifier: str, conversation: Conversation) -> None:
    outcomes = [outcome._replace(stdout="", stderr="") for outcome in conversation.outcomes]
    files = conversation.files if conversation.in_scratch else None
    pickled = pickle.dumps((conversation.request, outcomes, files))
    call.memory.recent.keep(identifier, _FinishedRun(pickled), len(pickled))


async def _reply(call: CommandCall, identifier: str, conversation: Conversation) -> Json:
    notes = call.unsaved_notes(call.skill.folder)
    try:
        outcome = await conversation.outcome()
    finally:
        if not conversation.is_open and call.memory.conversations.get(identifier) is conversation:
            del call.memory.conversations[identifier]
    _remember(call, identifier, conversation)
    outcome = outcome._replace(notes=(*outcome.notes, *notes))
    mark_failure(call, call.skill, outcome.error)
    name, changed = call.skill.name, _changed_files(conversation)
    if call.is_background:
        ended = "printed" if outcome.engine == "shell" else "returned"
        headline, text = f"{name} {ended if outcome.ok else 'failed'}", _run_text(outcome, changed, call.base)
        await call.report(f"{name}-result.txt", headline, text, ok=outcome.ok)
    reply = {
        **outcome.to_json(call.base),
        "id": identifier,
        "turn": outcome.turn,
        "open": conversation.is_open,
        "changedFiles": changed,
    }
    if outcome.error:
        places = [
            Place(path, Span(line, column, line, column)) for path, line, column, _ in outcome.error.frames
        ]
        for frame, location in zip(reply["error"]["frames"], await call.locate(places), strict=True):
            frame["location"] = location
    return reply


def _changed_files(conversation: Conversation) -> list[str]:
    """Known only of a scratch copy, and only at its end."""
    start = start_of(Snapshot(), conversation.request)
    return [path_shown(path, start) for path in conversation.files]


async def graph(call: CommandCall, arguments: GraphArguments) -> Json:
    found = await asyncio.to_thread(
        graph_of, call.skill, call.user, call.runtime(arguments.runtime), call.base
    )
    return found.to_json(call.base)


async def save_run(call: CommandCall, arguments: SaveArguments) -> Json:
    identifier, is_trial = arguments.id, arguments.dry_run
    held = call.memory.conversations.get(identifier)
    if held and held.in_scratch and not is_trial:
        await _end(call, identifier)  # Only then is it known which files it changed.
    finished = call.memory.recent.find(_FinishedRun, identifier)
    if finished is None:
        raise UsageError("This run is no longer known. Run the skill again.")
    request, (*earlier, outcome), files = pickle.loads(finished.pickled)
    require_saved_examples(call, request.skill)
    path, example, warnings = await asyncio.to_thread(
        save_example,
        request,
        outcome,
        arguments.name or (uuid.uuid4().hex if is_trial else ""),
        user=call.user,
        replace=arguments.force,
        files=files,
        earlier_turns=earlier,
        dry_run=is_trial,
    )
    if is_trial:
        return {"ok": True}
    call.session.report_changes([path])
    for warning in warnings:
        call.session.client.tell(warning, types.MessageType.Warning)
    # Not through the converter's text, as an open editor has yet to reload the file.
    [uri] = await call.uris([path])
    start = {"line": example.span.line, "character": 0}
    return {"ok": True, "location": {"uri": uri, "range": {"start": start, "end": start}}}


def _requested(call: CommandCall, arguments: _RunFields) -> RequestedRun:
    # A client tries a run before it asks for the command, and an empty one would be refused.
    lacks_command = arguments.dry_run and call.skill.traits.is_skill_md and not arguments.prompt
    given = {
        "prompt": "true" if lacks_command else arguments.prompt,
        "context": arguments.context,
        "attachments": list(arguments.attachments) or None,
        "session": arguments.session,
        **arguments.for_runs(call),
    }
    example, scratch, in_place = arguments.example, arguments.scratch, arguments.in_place
    return requested_run(
        call.skill, given, example=example, scratch=scratch, in_place=in_place, user=call.user
    )


def _run_text(outcome: RunOutcome, changed: list[str], base: str) -> str:
    is_stdout = outcome.ok and outcome.engine == "shell"
    if outcome.error:
        main = outcome.error.stack(base)
    elif is_stdout:
        main = outcome.stdout.rstrip() or "(nothing)"
    elif isinstance(outcome.result, str):
        main = outcome.result or '""'
    else:
        main = json.dumps(outcome.result, ensure_ascii=False, indent=2)
    extras = {
        "stdout": "" if is_stdout else outcome.stdout,
        "stderr": outcome.stderr,
        "calls": trace_text(outcome.calls),
        "changed, in the scratch copy only": "\n".join(changed),
        "notes": "\n".join(outcome.notes),
    }
    return "\n\n".join([main, *(f"--- {name} ---\n{text.rstrip()}" for name, text in extras.items() if text)])
