"""The server's life, from `initialize` to its exit."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from typing import Any, BinaryIO

import psutil
from lsprotocol import types

from cskill import __version__
from cskill.lsp.commands.dispatch import COMMANDS, Dispatcher
from cskill.lsp.connection import Connection
from cskill.lsp.features import feature_capabilities, register_features
from cskill.lsp.options import Abilities
from cskill.lsp.session import Session
from cskill.lsp.streams import read_messages

PROTOCOL = 1
"""The version of docs/protocol.md."""
REVISION = 6
"""Goes up when that page gains something that a client may depend on."""

_GRACE = 5
"""Seconds that work under way gets to clean up."""
_PARENT_INTERVAL = 1


def serve(reader: BinaryIO, writer: BinaryIO) -> int:
    """Returns the exit code."""
    return asyncio.new_event_loop().run_until_complete(_Server(writer).run(reader))


async def _readable(descriptor: int) -> None:
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(descriptor)
        os.close(descriptor)


class _Server:
    def __init__(self, writer: BinaryIO) -> None:
        self._connection = Connection(writer)
        self._inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._session: Session | None = None
        self._dispatcher: Dispatcher | None = None
        self._connection.on_request(types.INITIALIZE, self._initialize)
        self._connection.on_request(types.SHUTDOWN, self._shut_down)
        self._connection.on_notification(types.EXIT, self._stop)

    async def run(self, reader: BinaryIO) -> int:
        loop = asyncio.get_running_loop()
        for name in ("SIGTERM", "SIGINT", "SIGHUP"):
            if number := getattr(signal, name, None):
                # Windows has no signal handlers in the event loop.
                with contextlib.suppress(NotImplementedError):
                    loop.add_signal_handler(number, self._stop)
        threading.Thread(target=self._read, args=[reader, loop], name="reader", daemon=True).start()
        try:
            while (body := await self._inbox.get()) is not None:
                self._connection.receive(body)
                await asyncio.sleep(0)  # A request's task starts now, and so sees no later edit.
        finally:
            await self._end_commands()
            if self._session:
                self._session.close(_GRACE)
        return 0 if self._connection.is_shut_down else 1

    def _read(self, reader: BinaryIO, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(OSError):
            for body in read_messages(reader):
                loop.call_soon_threadsafe(self._inbox.put_nowait, body)
        loop.call_soon_threadsafe(self._stop)

    def _stop(self, _: object = None) -> None:
        self._inbox.put_nowait(None)

    async def _initialize(self, params: dict[str, Any]) -> types.InitializeResult:
        abilities = Abilities(params)
        self._session = Session(self._connection, abilities, params)
        self._dispatcher = Dispatcher(self._session)
        register_features(self._session)
        self._connection.is_initialized = True
        # An id that names no process now is from another machine or container.
        if type(parent := params.get("processId")) is int and parent > 0:
            with contextlib.suppress(psutil.Error, OverflowError):
                self._session.client.spawn(self._stop_after(psutil.Process(parent)))
        capabilities = feature_capabilities(abilities)
        capabilities.execute_command_provider = types.ExecuteCommandOptions(
            list(COMMANDS), work_done_progress=True
        )
        capabilities.experimental = {"cskill": {"protocol": PROTOCOL, "revision": REVISION}}
        return types.InitializeResult(capabilities, types.ServerInfo("cskill", __version__))

    async def _stop_after(self, parent: psutil.Process) -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError, AttributeError):  # An older kernel or Python polls below.
                await _readable(os.pidfd_open(parent.pid))
        with contextlib.suppress(psutil.NoSuchProcess):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(_PARENT_INTERVAL)
        self._stop()

    async def _shut_down(self, _: object) -> None:
        self._connection.is_shut_down = True
        await self._end_commands()

    async def _end_commands(self) -> None:
        """Cancelling a command ends its child processes and rolls back its writes."""
        if self._dispatcher and (running := set(self._dispatcher.running)):
            for task in running:
                if not task.cancelling():
                    task.cancel()
            await asyncio.wait(running, timeout=_GRACE)
