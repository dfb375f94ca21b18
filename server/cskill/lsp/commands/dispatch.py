"""Starts commands, in the foreground or the background, with progress."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from lsprotocol import types

from cskill.base.errors import UsageError
from cskill.ide import commands
from cskill.lsp.commands.arguments import read_arguments
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.memory import CommandMemory
from cskill.lsp.session import Session

_Work = Callable[[], Awaitable[object]]


class _Command(NamedTuple):
    """The function takes the call and its `arguments`, whose annotation says what the client may send."""

    module: str
    function: str
    doing: str = ""
    """The start of its progress title, which the skill's name ends; empty if it is over at once."""
    needs_trust: bool = True


COMMANDS = {
    commands.RUN: _Command("running", "run", "Running"),
    commands.ASK: _Command("running", "ask", "Asking"),
    commands.NEXT_TURN: _Command("running", "next_turn"),
    commands.END_RUN: _Command("running", "end_run"),
    commands.GRAPH: _Command("running", "graph", needs_trust=False),
    commands.TEST: _Command("testing", "test", "Testing"),
    commands.SAVE_EXAMPLE: _Command("running", "save_run"),
    commands.DRAFT: _Command("drafting", "draft", "Drafting examples for"),
    commands.GENERATE: _Command("generating", "generate", "Generating"),
    commands.SPEC: _Command("generating", "write_specs", "Writing the specs of"),
    commands.APPLY_PREVIEW: _Command("generating", "apply_preview"),
    commands.DISCARD_PREVIEW: _Command("generating", "reject_preview"),
    commands.UNDO_GENERATE: _Command("generating", "undo"),
    commands.ACCEPT_CODE: _Command("generating", "accept"),
    commands.CORRECT_TIMES: _Command("generating", "correct_times"),
    commands.MIGRATE: _Command("migrating", "migrate_skills"),
    commands.UNDO: _Command("undoing", "undo"),
    commands.NEW: _Command("editing", "new_skill", needs_trust=False),
    commands.GUIDE: _Command("editing", "show_guide", needs_trust=False),
    commands.APPLY_FIX: _Command("editing", "apply_fix", needs_trust=False),
}


class Dispatcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._memory = CommandMemory()
        self.running = self._memory.running
        session.client.connection.on_request(types.WORKSPACE_EXECUTE_COMMAND, self._execute)

    async def _execute(self, params: types.ExecuteCommandParams) -> object:
        command = COMMANDS.get(params.command)
        if command is None:
            raise UsageError(f"There is no command {params.command}.")
        if command.needs_trust and not self._session.abilities.is_trusted:
            raise UsageError("This workspace is not trusted, so cskill does not run, test or generate in it.")
        if len(params.arguments or ()) != 1 or not isinstance(argument := (params.arguments or [])[0], dict):
            raise UsageError(f"{params.command} takes one argument, an object.")
        handler = getattr(import_module(f"{__package__}.{command.module}"), command.function)
        arguments = read_arguments(handler.__annotations__["arguments"], argument, params.command)
        call = CommandCall(self._session, self._memory, arguments)
        work = partial(handler, call, arguments)
        title = f"{command.doing} {call.skill.name}" if command.doing else ""
        if call.is_background:
            # The request's own token ends with the reply.
            self._session.client.spawn(self._perform_in_background(command, call, work, title))
            return {"ok": True, "background": True}
        return await self._perform(command, call, work, title, params.work_done_token)

    async def _perform(
        self, command: _Command, call: CommandCall, work: _Work, title: str, token: int | str | None
    ) -> object:
        if task := asyncio.current_task():
            self._memory.track(task)
        await self._session.wait_for_settings()
        if title:
            await call.begin_progress(
                title, token, create=call.is_background or command.module == "generating"
            )
        try:
            return await work()
        finally:
            await call.end_progress()

    async def _perform_in_background(
        self, command: _Command, call: CommandCall, work: _Work, title: str
    ) -> None:
        client = self._session.client
        try:
            await self._perform(command, call, work, title, None)
        except UsageError as error:
            client.tell(str(error), types.MessageType.Error)
        except asyncio.CancelledError:
            client.tell(f"{title or 'The command'} was cancelled.")
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", command.function)
            client.tell(f"cskill failed: {error!r}", types.MessageType.Error)
