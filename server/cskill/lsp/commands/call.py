"""One call of a command: what it is about, and its ways to reach the user."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property

from cskill.base import paths
from cskill.ide.model import Place
from cskill.ide.overview import base_folder
from cskill.lsp.commands.arguments import Arguments
from cskill.lsp.commands.memory import CommandMemory
from cskill.lsp.session import Session
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill


class CommandCall:
    def __init__(self, session: Session, memory: CommandMemory, arguments: Arguments) -> None:
        self.session = session
        self.memory = memory
        self.is_background = arguments.background
        self._arguments = arguments
        self._progress_scope = AsyncExitStack()
        self._report_step: Callable[[str], None] | None = None

    async def begin_progress(self, title: str, token: int | str | None, *, create: bool) -> None:
        progress = self.session.client.progress(title, token, create=create)
        self._report_step = await self._progress_scope.enter_async_context(progress)

    def progress(self, step: str) -> None:
        if self._report_step:
            self._report_step(step)

    async def end_progress(self) -> None:
        """Before any message about the outcome: Helix clears its status line when progress ends."""
        self._report_step = None
        await self._progress_scope.aclose()

    @property
    def user(self) -> UserSettings:
        return self.session.settings.user

    @cached_property
    def skill(self) -> Skill:
        return self._arguments.find_skill(self.session.roots)

    @property
    def base(self) -> str:
        return base_folder(self.skill, self.session.roots)

    def root_of(self, path: str) -> str:
        return next((root for root in self.session.roots if paths.is_within(path, root)), path)

    def runtime(self, given: str | None) -> str | None:
        return given or self.session.settings.runtime

    def unsaved_notes(self, folder: str) -> list[str]:
        real = os.path.realpath(self.skill.folder)
        names = [paths.relative(path, real) for path in self.session.unsaved(os.path.realpath(folder))]
        return [f"The unsaved changes in {', '.join(names)} were not used."] if names else []

    async def confirm(self, folder: str, question: str, yes: str, no: str = "Cancel") -> bool | None:
        """None if the question was withdrawn, as it is by the next one about the same folder."""
        self.withdraw_question(folder)
        answer = self.session.client.confirm(question, yes, no, is_awaited=not self.is_background)
        asking = self.memory.questions[folder] = asyncio.create_task(answer)
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        return None if asking.cancelled() else asking.result()

    def withdraw_question(self, folder: str) -> None:
        if asking := self.memory.questions.pop(folder, None):
            asking.cancel()

    async def uris(self, files: list[str]) -> list[str]:
        return await self.session.analysis.ask(lambda w: [w.convert.uri(path) for path in files])

    async def locate(self, places: list[Place]) -> list[object]:
        """As LSP locations."""
        if not places:
            return []
        return await self.session.analysis.ask(lambda w: [w.convert.location(place) for place in places])

    async def report(self, name: str, headline: str, details: str = "", *, ok: bool) -> None:
        """Show the outcome, unless the caller waits for the reply and shows that."""
        if self.is_background:
            await self.end_progress()
            await self.session.client.report(name, headline, details, ok=ok)

    async def tell(self, text: str) -> None:
        """The same for a success that needs no file, however long its wording."""
        if self.is_background:
            await self.end_progress()
            self.session.client.tell(text)
