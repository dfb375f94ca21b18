"""Talking to the user through the client: messages, questions, progress and long texts."""

import asyncio
import contextlib
import itertools
import os
import re
import tempfile
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from lsprotocol import types

from cskill.base.text import printable
from cskill.lsp.connection import ClientError, Connection
from cskill.lsp.options import Abilities, dig
from cskill.lsp.uris import uri_of

_PATIENCE = 10
"""Seconds to wait for an answer that takes no person, or from a client that may never ask one."""
_LONGEST_MESSAGE = 200


class Client:
    """For the event loop's thread."""

    def __init__(self, connection: Connection, abilities: Abilities) -> None:
        self.connection = connection
        self._abilities = abilities
        self._tokens = itertools.count(1)
        self._cancellable: dict[types.ProgressToken, asyncio.Task[Any] | None] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Start what nobody waits for. The event loop itself would let go of the task."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def tell(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.connection.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, printable(text)))

    async def report(self, name: str, headline: str, details: str, *, ok: bool) -> None:
        """Show an outcome in full. What would not fit on a status line is also put in a file."""
        kind = types.MessageType.Info if ok else types.MessageType.Error
        if "\n" not in details and len(headline + details) < _LONGEST_MESSAGE:
            self.tell(f"{headline}: {details}" if details else headline, kind)
            return
        whole = f"{headline}:\n{details}"
        params = types.LogMessageParams(types.MessageType.Info, printable(whole))
        self.connection.notify(types.WINDOW_LOG_MESSAGE, params)
        path = self._write(name, details)
        if path and await self._show_file(path):
            self.tell(headline if ok else whole.partition("\n\n")[0], kind)
        else:
            self.tell(f"{headline} (also in {path}):\n{details}" if path else whole, kind)

    async def confirm(self, question: str, yes: str, no: str = "Cancel", *, is_awaited: bool = False) -> bool:
        """`is_awaited`: a request is waiting for this, perhaps from a program that never answers."""
        choices = [types.MessageActionItem(yes), types.MessageActionItem(no)]
        params = types.ShowMessageRequestParams(types.MessageType.Warning, printable(question), choices)
        patience = _PATIENCE if is_awaited and not self._abilities.asks_questions else None
        return bool(dig(await self.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, patience), "title") == yes)

    async def ask(self, method: str, params: object = None, patience: float | None = _PATIENCE) -> Any:
        """The client's answer, or False if it has none."""
        try:
            async with asyncio.timeout(patience):
                return await self.connection.request(method, params)
        except (ClientError, TimeoutError):
            return False

    @contextlib.asynccontextmanager
    async def progress(
        self, title: str, token: types.ProgressToken | None, *, create: bool
    ) -> AsyncIterator[Callable[[str], None]]:
        """Gives a function that reports a step. The user's Cancel cancels the current task."""
        if token is None and create and self._abilities.shows_progress:
            token = f"cskill-progress-{next(self._tokens)}"
            params = types.WorkDoneProgressCreateParams(token)
            if await self.ask(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params) is False:
                token = None
        if token is None:
            yield lambda _: None
            return

        def send(value: object) -> None:
            self.connection.notify(types.PROGRESS, types.ProgressParams(token, value))

        self._cancellable[token] = asyncio.current_task()
        send(types.WorkDoneProgressBegin(printable(title), cancellable=True))
        try:
            yield lambda step: send(types.WorkDoneProgressReport(message=printable(step)))
        finally:
            self._cancellable.pop(token, None)
            send(types.WorkDoneProgressEnd())

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        if task := self._cancellable.pop(params.token, None):
            task.cancel()

    def _write(self, name: str, text: str) -> str | None:
        """Each text gets a new file, as an editor would not reload one that it has open."""
        try:
            self._folder = self._folder or tempfile.TemporaryDirectory(
                prefix="cskill-", ignore_cleanup_errors=True
            )
            path = os.path.join(
                self._folder.name, f"{next(self._tokens)}-" + re.sub(r"[^\w.-]", "_", name[-80:])
            )
            with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.write(text)
        except OSError:
            return None
        return path

    async def _show_file(self, path: str) -> bool:
        params = types.ShowDocumentParams(uri_of(path), take_focus=True)
        return self._abilities.shows_documents and bool(
            dig(await self.ask(types.WINDOW_SHOW_DOCUMENT, params), "success")
        )


class Outbox:
    """The client, for the analysis thread."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._loop = asyncio.get_running_loop()

    def notify(self, method: str, params: object) -> None:
        self._loop.call_soon_threadsafe(self._client.connection.notify, method, params)

    def warn(self, text: str) -> None:
        self._loop.call_soon_threadsafe(self._client.tell, text, types.MessageType.Warning)

    def prompt(self, method: str) -> None:
        """Send a request that has no parameters, and whose answer does not matter."""
        self._loop.call_soon_threadsafe(lambda: self._client.spawn(self._client.ask(method)))
