"""A running host: Node for JavaScript skills, or Python for Python skills."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from cskill.runtime.channel import Channel, MessageTooLarge, Params
from cskill.runtime.loader import Language
from cskill.runtime.outcome import Failure
from cskill.runtime.process import MAX_MESSAGE, HostProcess
from cskill.runtime.recorder import Recorder
from cskill.runtime.sessions import Change, Memory
from cskill.settings.node import require_node
from cskill.settings.user import VARIABLES, UserSettings

_HERE = os.path.dirname(os.path.abspath(__file__))
_NODE_HOST = os.path.join(_HERE, "node_host", "main.mjs")
_OVERLAY_PRELOAD = os.path.join(_HERE, "node_host", "reading.cjs")


def python_command(module: str) -> list[str]:
    """Runs the `main` of one of our modules, with no folder of the workspace on the import path."""
    package_parent = os.path.dirname(os.path.dirname(_HERE))
    program = f"import sys; sys.path.append({package_parent!a}); import {module} as m; m.main()"
    return [sys.executable, "-P", "-B", "-u", "-c", program]


def host_command(language: Language, user: UserSettings, *, has_overlay: bool) -> list[str]:
    if language == "python":
        return python_command("cskill.runtime.python_host.main")
    preload = ["--require", _OVERLAY_PRELOAD] if has_overlay else []
    return [require_node(user).path, *preload, _NODE_HOST]


def host_environment(user: UserSettings) -> Mapping[str, str]:
    """The user's own, but for cskill's key: the run makes the model calls, so a skill needs none."""
    inherited = {name: value for name, value in user.environment.items() if name != VARIABLES["model.key"]}
    return inherited | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}


class Host:
    def __init__(self, recorder: Recorder, memory: Memory) -> None:
        self._process = HostProcess(recorder.output)
        self._recorder = recorder
        self._memory = memory
        self._known = Memory()
        self._channel: Channel | None = None
        self._connected = asyncio.Event()

    async def serve(
        self,
        command: list[str],
        cwd: str,
        environment: Mapping[str, str],
        settings: Params,
        answer: Callable[[str, Params], Awaitable[Any]],
        notice: Callable[[str, Params], None],
    ) -> Failure:
        """Starts the host and serves it. A host never ends by choice, so to return is to fail."""
        try:
            self._channel = Channel(await self._process.start(command, cwd, environment), answer, notice)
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
            return Failure("crash", f"Cannot start a process in {cwd}: {error.strerror}.")
        await self._process.close()
        return Failure("crash", self._last_words())

    def _last_words(self) -> str:
        status = self._process.status or 0
        names = {128 + number: number.name for number in signal.Signals}
        how = f"exit code {status}" + (f" ({names[status]})" if status in names else "")
        stderr = self._recorder.text("stderr")
        cause = " It ran out of memory." if "heap out of memory" in stderr else ""
        if status == 126 and stderr.startswith("Cannot start"):
            return stderr.strip()
        return f"The skill's process ended with {how} before it gave a result.{cause}"

    async def execute(self, call: Params) -> Params:
        """Returns the result's JSON as `result`, or the report of a `failure`."""
        await self._connected.wait()
        assert self._channel
        ending: Params = await self._channel.ask("execute", call | {"memory": self.unseen_memory()})
        self.accept_memory(ending.pop("memory"))
        return ending

    def unseen_memory(self) -> list[Change]:
        changes = self._memory.changes_since(self._known)
        self._known.apply(changes)
        return changes

    def accept_memory(self, changes: list[Change]) -> None:
        self._known.apply(changes)
        self._memory.apply(changes)

    def stop(self) -> None:
        self._process.stop()

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()
        await self._process.close()
