"""Requests in both directions between a run and a child, one JSON document a line.

`{id, method, params}` is answered by `{answers: id, value}` or `{answers: id, refusal}`; without an `id`
it wants no answer. `{cancels: id}` withdraws a request.
"""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable
from typing import Any

from cskill.execution.processes.connection import Connection

Params = dict[str, Any]


class Refusal(Exception):
    """The run will not do what a skill asked. The child throws this message at the skill."""


class MessageTooLarge(Exception):
    pass


class Channel:
    def __init__(
        self,
        connection: Connection,
        answer: Callable[[str, Params], Awaitable[Any]],
        notice: Callable[[str, Params], None],
    ) -> None:
        self._reader, self._writer = connection
        self._answer = answer
        self._notice = notice
        self._ids = itertools.count(1)
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}

    def tell(self, method: str, params: Params) -> None:
        self._send({"method": method, "params": params})

    async def ask(self, method: str, params: Params) -> Any:
        """Never returns if the child dies; whoever runs `serve` learns of that."""
        number = next(self._ids)
        self._asked[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        try:
            return await self._asked[number]
        except asyncio.CancelledError:
            self._send({"cancels": number})
            raise
        finally:
            del self._asked[number]

    async def serve(self) -> None:
        """Until the child hangs up."""
        try:
            while line := await self._read_line():
                self._receive(line)
        finally:
            for task in self._answering.values():
                task.cancel()

    async def close(self) -> None:
        self._writer.transport.abort()
        for task in self._answering.values():
            task.cancel()
        await asyncio.gather(*self._answering.values(), return_exceptions=True)

    async def _read_line(self) -> bytes:
        try:
            return await self._reader.readline()
        except ValueError:
            raise MessageTooLarge from None
        except OSError:
            return b""

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return  # The child died in the middle of a line, or the skill wrote to a descriptor at random.
        match message:
            case {"answers": int(number), "value": value} if number in self._asked:
                if not self._asked[number].done():
                    self._asked[number].set_result(value)
            case {"cancels": int(number)} if number in self._answering:
                self._answering[number].cancel()
            case {"id": int(number), "method": str(method), "params": dict(params)}:
                task = self._answering[number] = asyncio.create_task(self._respond(number, method, params))
                task.add_done_callback(lambda _: self._answering.pop(number, None))
            case {"method": str(method), "params": dict(params)}:
                self._notice(method, params)

    async def _respond(self, number: int, method: str, params: Params) -> None:
        try:
            self._send({"answers": number, "value": await self._answer(method, params)})
        except Refusal as refusal:
            self._send({"answers": number, "refusal": str(refusal)})
        except Exception as error:  # Such as a fault in a model that was passed in. The skill must not hang.
            self._send({"answers": number, "refusal": f"{type(error).__name__}: {error}"})

    def _send(self, message: Params) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message, allow_nan=False).encode() + b"\n")
