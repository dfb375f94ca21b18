"""One call of a command: its checked arguments, and its ways to reach the user."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import Any, TypeVar

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.contract import DESCRIPTOR
from cskill.contract.runtime import BY_NAME
from cskill.files.snapshot import Snapshot
from cskill.ide import commands
from cskill.ide.model import Place
from cskill.ide.overview import base_folder
from cskill.lsp.commands.memory import CommandMemory
from cskill.lsp.session import Session
from cskill.lsp.uris import path_of
from cskill.skills.discovery import agent_at, agent_for, owner_of
from cskill.skills.model import Skill

T = TypeVar("T")
Json = dict[str, Any]

_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "an object", list: "a list", int: "a number"}


class CommandCall:
    def __init__(self, session: Session, memory: CommandMemory, command: str, arguments: Json) -> None:
        self.session = session
        self.memory = memory
        self._command = command
        self._arguments = arguments
        self.is_background = self.flag("background")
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

    def optional(self, name: str, kind: type[T]) -> T | None:
        value = self._arguments.get(name)
        if kind is dict and value == []:
            value = {}  # Lua and Emacs Lisp write an empty object like this.
        if value is not None and type(value) is not kind:
            raise self.refusal(name, _TYPE_NAMES[kind])
        return value

    def required(self, name: str, kind: type[T]) -> T:
        if (value := self.optional(name, kind)) is None:
            raise self.refusal(name, _TYPE_NAMES[kind])
        return value

    def flag(self, name: str) -> bool:
        return self.optional(name, bool) is True

    def is_off(self, name: str) -> bool:
        """For an option that is on unless it is given as false."""
        return self.optional(name, bool) is False

    def strings(self, name: str) -> list[str]:
        values = self.optional(name, list) or []
        if not all(isinstance(value, str) for value in values):
            raise self.refusal(name, "a list of strings")
        return values

    def choice(self, name: str, choices: tuple[T, ...]) -> T | None:
        value = self._arguments.get(name)
        if value is not None and value not in choices:
            raise self.refusal(name, f"one of {', '.join(map(str, choices))}")
        return value

    def count(self, name: str) -> int | None:
        if (value := self.optional(name, int)) is not None and not 0 < value <= 10_000:
            raise self.refusal(name, "a whole number from 1 to 10000")
        return value

    def seconds(self, name: str) -> float | None:
        value = self._arguments.get(name)
        if value is not None and (type(value) not in (int, float) or not 0 < value < 1e9):
            raise self.refusal(name, "a positive number of seconds")
        return value

    def path(self, name: str, uri: str | None = None) -> str:
        """The file that an argument, or one item of it, names."""
        uri = self.required(name, str) if uri is None else uri
        path = os.path.normpath(uri) if os.path.isabs(uri) and "\0" not in uri else path_of(uri)
        if path is None:
            raise self.refusal(name, f"a file URI, not {uri!r}")
        return path

    def refusal(self, name: str, wanted: str) -> UsageError:
        return UsageError(f"`{name}` in the argument of {self._command} must be {wanted}.")

    @cached_property
    def skill(self) -> Skill:
        """As it is on disk, which is what commands work on."""
        if self._command in (commands.ASK, commands.GRAPH):
            given = next((name for name in ("folder", "skill") if self.optional(name, str)), None)
            if not (given or self.session.roots):
                raise self.refusal("folder", "a file URI")
            return agent_for(Snapshot(), self.path(given) if given else self.session.roots[0])
        path, may_be_agent = self.path("skill"), self._command in (commands.RUN, commands.TEST)
        skill = (agent_at(Snapshot(), path) if may_be_agent else None) or owner_of(Snapshot(), path)
        if skill is None:
            raise UsageError(f"{path} is not in a skill: no saved {DESCRIPTOR} is there or above it.")
        return skill

    @property
    def base(self) -> str:
        return base_folder(self.skill, self.session.roots)

    @property
    def runtime(self) -> str | None:
        return self.choice("runtime", tuple(BY_NAME)) or self.session.settings.runtime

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
