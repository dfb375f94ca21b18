"""The commands that run a skill, go on with a run, and save one as an example."""

import asyncio
import os
import pickle
import uuid
from dataclasses import dataclass, replace
from typing import NamedTuple

from lsprotocol import types

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import first_of
from cskill.execution.run import require_runnable
from cskill.files.snapshot import Snapshot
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
from cskill.lsp.commands.open_run import OpenRun, code_of
from cskill.lsp.commands.run_reply import run_reply
from cskill.lsp.commands.run_support import (
    RunOptions,
    event_forwarder,
    mark_failure,
    require_saved_examples,
)
from cskill.lsp.commands.turns import Replies, TurnFields, as_turn, turns_json
from cskill.operations.conversation import Conversation
from cskill.operations.graph import graph_of
from cskill.operations.run import RequestedRun, requested_run
from cskill.testing.requests import FolderPlaceholders
from cskill.testing.saving import save_example

_MOST_OPEN_RUNS = 8


class _FinishedRun(NamedTuple):
    """What saving a run as an example needs. As bytes, whose size is known and far below that of objects."""

    pickled: bytes


@dataclass(frozen=True, kw_only=True)
class _RunFields(RunOptions):
    prompt: str | None = None
    context: Json | None = None
    replies: Replies | None = None
    then: tuple[TurnFields, ...] | None = None
    live: bool = False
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
class TurnArguments(OfRun, TurnFields):
    dry_run: bool = False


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
    if stays_open and arguments.then:
        raise UsageError("A run that stays open takes its further turns one by one, so it has no `then`.")
    if arguments.edit:
        raise UsageError("This command has a placeholder. Fill it in, and then run it.")
    requested, held = _requested(call, arguments), call.memory.open_runs
    planned = requested.request.then
    if stays_open or arguments.then is not None:
        further = [
            as_turn(it, requested.request, planned[at : at + 1]) for at, it in enumerate(arguments.then or ())
        ]
        requested = requested._replace(request=replace(requested.request, then=further))
    if arguments.dry_run:
        await asyncio.to_thread(require_runnable, requested.request, call.user)
        example = requested.example if arguments.example is not None else None
        return {"ok": True, **({"turns": turns_json(example)} if example else {})}
    await _end(call, identifier)
    if stays_open and len(held) >= _MOST_OPEN_RUNS:
        await _end(call, next(iter(held)))
    code = await code_of(call, requested) if stays_open else {}
    user, model = call.user, lent_model(call.session, call.skill)
    conversation = Conversation(
        requested, stays_open=stays_open, user=user, model=model, on_event=event_forwarder(call, arguments.id)
    )
    if stays_open:
        held[identifier] = OpenRun(conversation, planned, code)
        call.memory.track(conversation.task)
    return await _reply(call, identifier, conversation)


async def next_turn(call: CommandCall, arguments: TurnArguments) -> Json:
    held = call.memory.open_runs.get(arguments.id)
    if held is None or not held.conversation.is_open:
        raise UsageError("This run does not wait for a turn. Run the skill again.")
    conversation, request = held.conversation, held.conversation.request
    call.skill = request.skill
    if arguments.replies is not None and not request.is_scripted:
        raise UsageError("This run asks the real model, so it takes no `replies`. Run the skill again.")
    outdated = [paths.relative(path, os.path.realpath(call.base)) for path in held.changed_code()]
    if arguments.dry_run:
        return {"ok": True, "outdated": outdated}
    at = len(request.then)
    conversation.say(as_turn(arguments, request, held.planned[at : at + 1]))
    note = (
        f"This turn ran on the code as it was at the first turn. Since then {first_of(outdated, 3)} changed."
    )
    return await _reply(call, arguments.id, conversation, *([note] if outdated else []))


async def end_run(call: CommandCall, arguments: OfRun) -> Json:
    await _end(call, arguments.id)
    return {"ok": True}


async def _end(call: CommandCall, identifier: str) -> None:
    if held := call.memory.open_runs.pop(identifier, None):
        conversation = held.conversation
        was_between_turns = len(conversation.outcomes) > len(conversation.request.then)
        await conversation.end()
        if was_between_turns:
            _remember(call, identifier, conversation)


def _remember(call: CommandCall, identifier: str, conversation: Conversation) -> None:
    outcomes = [outcome._replace(stdout="", stderr="") for outcome in conversation.outcomes]
    files = conversation.files if conversation.in_scratch else None
    pickled = pickle.dumps((conversation.request, outcomes, files))
    call.memory.recent.keep(identifier, _FinishedRun(pickled), len(pickled))


async def _reply(call: CommandCall, identifier: str, conversation: Conversation, *notes: str) -> Json:
    notes, held = (*notes, *call.unsaved_notes(call.skill.folder)), call.memory.open_runs.get(identifier)
    try:
        outcome = await conversation.outcome()
    finally:
        if held and not conversation.is_open and call.memory.open_runs.get(identifier) is held:
            del call.memory.open_runs[identifier]
    _remember(call, identifier, conversation)
    if held and conversation.is_open:
        await held.add_called_skills(call, outcome)
    outcome = outcome._replace(notes=(*outcome.notes, *notes))
    mark_failure(call, call.skill, outcome.error)
    earlier = [] if held else conversation.outcomes[:-1]
    return await run_reply(call, conversation, earlier, outcome) | {"id": identifier}


async def graph(call: CommandCall, arguments: GraphArguments) -> Json:
    found = await asyncio.to_thread(
        graph_of, call.skill, call.user, call.runtime(arguments.runtime), call.base
    )
    return found.to_json(call.base)


async def save_run(call: CommandCall, arguments: SaveArguments) -> Json:
    identifier, is_trial = arguments.id, arguments.dry_run
    held = call.memory.open_runs.get(identifier)
    if held and held.conversation.in_scratch and not is_trial:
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
    written = {"prompt": arguments.prompt, "context": arguments.context, "replies": arguments.replies}
    given = {
        **FolderPlaceholders(Snapshot(), call.skill).expand(written),
        **({"prompt": "true"} if lacks_command and arguments.example is None else {}),
        "attachments": list(arguments.attachments) or None,
        "session": arguments.session,
        **arguments.for_runs(call),
    }
    example, scratch, in_place = arguments.example, arguments.scratch, arguments.in_place
    requested = requested_run(
        call.skill, given, example=example, scratch=scratch, in_place=in_place, user=call.user
    )
    if arguments.live:
        then = [turn._replace(replies=None) for turn in requested.request.then]
        return requested._replace(request=replace(requested.request, replies=None, then=then))
    return requested
