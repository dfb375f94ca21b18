"""A running child: Node for JavaScript skills, or Python for Python skills."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from typing import Any

from cskill.execution.outcome import Failure
from cskill.execution.processes.channel import Channel, MessageTooLarge, Params
from cskill.execution.processes.connection import MAX_MESSAGE, start_connected
from cskill.execution.processes.exit_status import never_started
from cskill.execution.processes.process import ChildProcess
from cskill.execution.recorder import Recorder
from cskill.execution.sessions import Change, Memory

_KILLED = (1,) if os.name == "nt" else (128 + 2, 128 + 9, 128 + 15)
"""The exit codes after SIGINT, SIGKILL and SIGTERM, or after `taskkill`."""


class Child:
    def __init__(
        self, process: ChildProcess, recorder: Recorder, memory: Memory, *, is_debugged: bool
    ) -> None:
        self._is_debugged = is_debugged
        self._process = process
        self._recorder = recorder
        self._memory = memory
        self._known = Memory()
        self._channel: Channel | None = None
        self._connected = asyncio.Event()

    async def serve(
        self,
        settings: Params,
        answer: Callable[[str, Params], Awaitable[Any]],
        notice: Callable[[str, Params], None],
    ) -> Failure:
        """Starts the child and serves it. A child never ends by choice, so to return is to fail."""
        try:
            self._channel = Channel(await start_connected(self._process), answer, notice)
            self._channel.tell("start", settings)
            self._connected.set()
            await self._channel.serve()
        except MessageTooLarge:
            return Failure(
                "result", f"The result is over {MAX_MESSAGE >> 20} MB of JSON, too much to pass on."
            )
        except ConnectionError:
            pass
        except OSError as error:
            return Failure("crash", f"Cannot start a process in {self._process.cwd}: {error.strerror}.")
        await self._process.close()
        if self._is_debugged and self._process.status in _KILLED:
            return Failure("cancelled", "The debugger stopped the run.")
        return Failure("crash", self._exit_message())

    def _exit_message(self) -> str:
        status = self._process.status or 0
        names = {128 + number: number.name for number in signal.Signals}
        how = f"exit code {status}" + (f" ({names[status]})" if status in names else "")
        stderr = self._recorder.text("stderr")
        cause = " It ran out of memory." if "heap out of memory" in stderr else ""
        if never_started(status, stderr):
            return stderr.strip()
        return f"The skill's process ended with {how} before it gave a result.{cause}"

    async def ask(self, method: str, params: Params) -> Any:
        await self._connected.wait()
        assert self._channel
        return await self._channel.ask(method, params)

    async def execute(self, call: Params) -> Params:
        """Returns the result's JSON as `result`, or the report of a `failure`."""
        await self._connected.wait()
        ending: Params = await self.ask("execute", call | {"memory": self.unseen_memory()})
        self.accept_memory(ending.pop("memory"))
        return ending

    def unseen_memory(self) -> list[Change]:
        changes = self._memory.changes_since(self._known)
        self._known.apply(changes)
        return changes

    def accept_memory(self, changes: list[Change]) -> None:
        self._known.apply(changes)
        self._memory.apply(changes)

    async def hang_up(self) -> None:
        if self._channel:
            await self._channel.close()
