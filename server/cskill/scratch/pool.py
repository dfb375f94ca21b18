"""The scratch copies of one command. They lie in a private folder, which is gone afterwards."""

import asyncio
import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cached_property, partial
from typing import Self, TypeVar

from cskill.base.errors import UsageError
from cskill.changes.model import ChangeSet
from cskill.files.busy import when_free
from cskill.scratch import janitor
from cskill.scratch.blueprint import Blueprint, Needs
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.survey import survey
from cskill.scratch.unwritten import survey_with

T = TypeVar("T")


class ScratchPool:
    def __init__(self, changes: ChangeSet | None = None) -> None:
        """Each copy begins as if the `changes` were written."""
        self._survey = partial(survey_with, changes) if changes else survey
        self._exits = contextlib.ExitStack()
        self._abandoned = threading.Event()
        self._numbers = itertools.count(1)
        self._surveys: dict[Needs, Blueprint] = {}
        self._surveying = asyncio.Lock()
        self._idle: list[ScratchCopy] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    async def blueprint(self, needs: Needs) -> Blueprint:
        async with self._surveying:
            if needs not in self._surveys:
                self._surveys[needs] = await self._aside(lambda: self._survey(needs))
        return self._surveys[needs]

    async def borrow(self, needs: Needs) -> ScratchCopy:
        """A copy that shows no trace of any earlier use."""
        blueprint = await self.blueprint(needs)
        while self._idle:
            copy = self._idle.pop()
            if copy.blueprint is blueprint:
                await self._aside(copy.restore)
                return copy
            copy.close()
            await self._aside(partial(when_free, janitor.remove, copy.places.base))
        base = os.path.join(self._folder, f"{next(self._numbers):03}")

        def make() -> ScratchCopy:
            copy = ScratchCopy(base, blueprint, abandoned=self._abandoned)
            self._exits.callback(copy.close)
            return copy

        return await self._aside(make)

    def give_back(self, copy: ScratchCopy) -> None:
        self._idle.append(copy)

    def keep(self, copy: ScratchCopy, folder: str) -> str:
        """Moves a copy out of the pool for good. Returns where it now holds this folder."""
        copy.close()
        base = os.path.join(tempfile.mkdtemp(prefix=janitor.KEPT_PREFIX), "copy")
        when_free(os.rename, copy.places.base, base)
        return base + copy.places.inside(folder).removeprefix(copy.places.base)

    @cached_property
    def _folder(self) -> str:
        try:
            folder = os.path.realpath(tempfile.mkdtemp(prefix=janitor.PREFIX))
        except OSError as error:
            raise UsageError(f"Cannot make a scratch copy: {error.strerror}.") from None
        detached = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0) | getattr(
            subprocess, "CREATE_NO_WINDOW", 0
        )
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", janitor.__file__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.path.dirname(folder),
            start_new_session=True,
            creationflags=detached,
        )
        self._exits.callback(process.communicate, b".")
        self._exits.callback(self._remove, folder)
        # Some network disks have no locks. The janitor does not need one.
        with contextlib.suppress(OSError):
            self._exits.callback(os.close, janitor.claim(folder))
            janitor.sweep(os.path.dirname(folder))
        return folder

    def _remove(self, folder: str) -> None:
        with contextlib.suppress(OSError):  # The janitor tries again.
            when_free(janitor.remove, folder)

    async def _aside(self, work: Callable[[], T]) -> T:
        """In a thread, which has ended by the time that a cancellation is raised."""
        task = asyncio.create_task(asyncio.to_thread(work))
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._abandoned.set()
            await asyncio.gather(task, return_exceptions=True)
            raise
        except OSError as error:
            raise UsageError(
                f"Cannot make a scratch copy in {tempfile.gettempdir()}: {error.strerror}. "
                "TMPDIR chooses another place, and `[test] shared` in cskill.toml links a folder instead."
            ) from None
