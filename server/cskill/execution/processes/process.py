"""A child process under its guard, with its output."""

import asyncio
import codecs
import contextlib
import marshal
import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import cskill
from cskill.execution.confinement import seatbelt
from cskill.execution.outcome import Stream

if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules

HOLDS_CSKILL = os.path.dirname(os.path.dirname(os.path.abspath(cskill.__file__)))
CAN_ADOPT = sys.platform == "linux" and os.path.isdir("/proc/self")
_PATIENCE = 5.0
_STREAMS: dict[int, Stream] = {1: "stdout", 2: "stderr"}


class Start(NamedTuple):
    command: list[str]
    cwd: str
    environment: Mapping[str, str]
    rules: "Rules | None" = None
    """For the system to enforce."""


def program_for(module: str) -> str:
    """Python that runs the `main` of one of our modules. Unlike a script, that is not compiled each time."""
    return f"import sys; sys.path.append({HOLDS_CSKILL!a}); import {module} as m; m.main()"


def guarded(command: list[str], rules: "Rules | None") -> list[str]:
    """The command as the process guard runs it."""
    python = [sys.executable, "-P", "-E", "-B"]
    if CAN_ADOPT:
        # Adoption needs no installed package, and Python starts sooner without `site` and `json`.
        packed = marshal.dumps(dict[str, Any](rules) if rules else None).hex()
        return [*python, "-S", "-c", program_for("cskill.execution.processes.linux_guard"), packed, *command]
    confined = seatbelt.confined(command, rules) if rules else command
    return [*python, "-c", program_for("cskill.execution.processes.guard"), secrets.token_hex(8), *confined]


class ChildProcess(asyncio.SubprocessProtocol):
    def __init__(self, start: Start, on_output: Callable[[Stream, str], None]) -> None:
        self._command, self.cwd, self._environment, self._rules = start
        self._on_output = on_output
        self._decoders = {fd: codecs.getincrementaldecoder("utf-8")("replace") for fd in _STREAMS}
        self._transport: asyncio.SubprocessTransport | None = None
        self._drained = asyncio.Event()
        self.exited = asyncio.Event()
        self.status: int | None = None

    async def start(self, variables: Mapping[str, str] = {}, fds: Sequence[int] = ()) -> None:
        """With these further variables and open descriptors. Raises `OSError`."""
        # A group of its own keeps the terminal's Ctrl+C from the guard and the skill.
        detached = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0) | getattr(
            subprocess, "CREATE_NO_WINDOW", 0
        )
        starting = asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *guarded(self._command, self._rules),
            cwd=self.cwd,
            env={**self._environment, **variables},
            pass_fds=fds,
            start_new_session=True,
            creationflags=detached,
        )
        # Cancelled half-way, asyncio would kill the guard and then wait for ever on the pipes of its child.
        started = asyncio.create_task(starting)
        try:
            await asyncio.shield(started)
        except asyncio.CancelledError:
            with contextlib.suppress(OSError):
                await started
            self.stop()
            raise

    def stop(self) -> None:
        """Tell the guard to end everything. It does so whatever becomes of this process."""
        lifeline = self._transport and cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        if lifeline and not lifeline.is_closing():
            lifeline.write(b".")  # Closing is not enough if a fork of ours holds the pipe too.
            lifeline.close()

    async def close(self) -> None:
        """Wait until every process is gone and all their output is read."""
        if self._transport:
            self.stop()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await self._drained.wait()
            self._transport.close()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self._on_output(_STREAMS[fd], self._decoders[fd].decode(cast(bytes, data)))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd in _STREAMS:
            self._on_output(_STREAMS[fd], self._decoders[fd].decode(b"", final=True))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def process_exited(self) -> None:
        self.status = self._transport.get_returncode() if self._transport else None
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()
