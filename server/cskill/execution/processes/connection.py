"""Starts a child with a private connection to it, apart from its output."""

import asyncio
import contextlib
import os
import secrets
import socket
from typing import Any

from cskill.execution.processes.process import ChildProcess

CHANNEL_VARIABLE = "CSKILL_CHANNEL"
"""For the child: a file descriptor, or `port:secret` on loopback."""
MAX_MESSAGE = 64 * 1024 * 1024
CAN_PASS_SOCKETS = os.name == "posix"

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def start_connected(process: ChildProcess) -> Connection:
    """Raises `ConnectionError` if the child ends before it connects."""
    if not CAN_PASS_SOCKETS:
        return await _over_loopback(process)
    ours, theirs = socket.socketpair()
    try:
        with theirs:
            await process.start({CHANNEL_VARIABLE: str(theirs.fileno())}, [theirs.fileno()])
        return await asyncio.open_connection(sock=ours, limit=MAX_MESSAGE)
    except BaseException:
        ours.close()
        raise


async def _over_loopback(process: ChildProcess) -> Connection:
    secret = secrets.token_hex(16)
    connected: asyncio.Future[Connection] = asyncio.get_running_loop().create_future()

    async def admit(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):
            greeting = await reader.readexactly(len(secret))
            if secrets.compare_digest(greeting, secret.encode()) and not connected.done():
                connected.set_result((reader, writer))
                return
        writer.close()

    listener = await asyncio.start_server(admit, "127.0.0.1", limit=MAX_MESSAGE)
    exited = asyncio.ensure_future(process.exited.wait())
    try:
        await process.start({CHANNEL_VARIABLE: f"{listener.sockets[0].getsockname()[1]}:{secret}"})
        awaited: list[asyncio.Future[Any]] = [connected, exited]
        await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
    finally:
        exited.cancel()
        listener.close()
    if not connected.done():
        raise ConnectionError
    return connected.result()
