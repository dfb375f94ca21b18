"""One call of a command: its checked arguments, and its ways to reach the user."""

import os
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import Any, TypeVar

from cskill import paths
from cskill.errors import UsageError
from cskill.ide.model import Place
from cskill.ide.overview import base_folder
from cskill.lsp.session import Session
from cskill.lsp.uris import path_of
from cskill.skill.contract import DESCRIPTOR, RUNTIMES, Runtime
from cskill.skill.model import Skill
from cskill.workspace.discovery import owner_of
from cskill.workspace.snapshot import Snapshot

T = TypeVar("T")
Json = dict[str, Any]

_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "an object", list: "a list", int: "a number"}
_KEPT = 32


class Memory:
    """The latest runs and previews, by id, for the commands that follow them."""

    def __init__(self) -> None:
        self._values: OrderedDict[tuple[type, str], object] = OrderedDict()

    def keep(self, identifier: str, value: object) -> None:
        self._values.pop((type(value), identifier), None)
        self._values[type(value), identifier] = value
        if len(self._values) > _KEPT:
            self._values.popitem(last=False)

    def find(self, kind: type[T], identifier: str) -> T | None:
        value = self._values.get((kind, identifier))
        return value if isinstance(value, kind) else None


class Call:
    def __init__(self, session: Session, memory: Memory, command: str, arguments: Json) -> None:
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
        path = self.path("skill")
        skill = owner_of(Snapshot(), path)
        if skill is None:
            raise UsageError(f"{path} is not in a skill: no saved {DESCRIPTOR} is there or above it.")
        return skill

    @property
    def base(self) -> str:
        return base_folder(self.skill, self.session.roots)

    @property
    def runtime(self) -> Runtime | None:
        return self.choice("runtime", RUNTIMES) or self.session.settings.runtime

    def unsaved_notes(self, folder: str) -> list[str]:
        real = os.path.realpath(self.skill.folder)
        names = [paths.relative(path, real) for path in self.session.unsaved(os.path.realpath(folder))]
        return [f"The unsaved changes in {', '.join(names)} were not used."] if names else []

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
