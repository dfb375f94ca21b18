"""One skill's lock, journal, undo data, preview and replaced work. They lie outside the workspace."""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from typing import Any, Literal

from filelock import FileLock, Timeout

from cskill.codegen.outcome import GenerationError, Rejected
from cskill.files.busy import when_free
from cskill.files.writing.atomic_file import remove_if_present, sync_folder, write_atomically
from cskill.files.writing.locks import unusable_state_folder
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

VERSION = 1
Document = Literal["journal", "undo", "following-undo", "preview", "spec-preview", "drafts"]

_LOCK_POLL_SECONDS = 0.1


class Store:
    def __init__(self, user: UserSettings, skill: Skill) -> None:
        self.skill_folder = os.path.realpath(skill.folder)
        key = sha256(os.fsencode(os.path.normcase(self.skill_folder))).hexdigest()[:24]
        self._folder = os.path.join(user.state_folder, "generation", key)

    @asynccontextmanager
    async def locked(self, *, wait: bool = False) -> AsyncIterator[None]:
        """The system releases the lock of a process that is killed."""
        lock = FileLock(os.path.join(self._folder, "lock"), blocking=False)
        while not self._try(lock):
            if not wait:
                raise GenerationError("Another generation of this skill is under way. Wait for it to end.")
            await asyncio.sleep(_LOCK_POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def _try(self, lock: FileLock) -> bool:
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise GenerationError(str(unusable_state_folder(self._folder, error))) from None
        return True

    def let_undo_follow(self) -> None:
        """Copies the undo data to where it is found by the folder's inode, which outlasts a rename."""
        with suppress(OSError), open(self.path("undo"), "rb") as file:
            os.makedirs(os.path.dirname(copy := self.path("following-undo")), mode=0o700, exist_ok=True)
            write_atomically(copy, file.read())

    def keep_copy(self, name: str, data: bytes) -> str:
        """Keeps somebody's work for good, as undo data lasts only until the next generation."""
        path = os.path.join(
            self._folder, "replaced", f"{sha256(data).hexdigest()[:12]}-{os.path.basename(name)}"
        )
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_atomically(path, data)
        return path

    def keep_rejected(self, texts: Mapping[str, str]) -> list[Rejected]:
        """Replaces those of the last failure."""
        folder = os.path.join(self._folder, "rejected")
        shutil.rmtree(folder, ignore_errors=True)
        kept = [Rejected(name, os.path.join(folder, *name.split("/"))) for name in sorted(texts)]
        try:
            for name, path in kept:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                write_atomically(path, texts[name].encode(errors="replace"))
        except OSError:
            return []  # The failure that led here is the one to report.
        return kept

    def has(self, name: Document) -> bool:
        return os.path.exists(self.path(name))

    def load(self, name: Document) -> dict[str, Any] | None:
        try:
            with open(self.path(name), "rb") as file:
                document: dict[str, Any] = json.load(file)
            if document["version"] > VERSION:
                raise GenerationError(f"{self.path(name)} was written by a newer cskill. Upgrade cskill.")
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            raise self.damaged(name) from None
        return document

    def is_of_this_inode(self, name: Document) -> bool:
        """False if the folder at this path is another than when the document was saved."""
        document = self.load(name)
        return document is not None and document.get("inode") == os.stat(self.skill_folder).st_ino

    def damaged(self, name: Document) -> GenerationError:
        return GenerationError(f"{self.path(name)} is damaged. Delete it and try again.")

    def save(self, name: Document, content: dict[str, Any]) -> None:
        inode = os.stat(self.skill_folder).st_ino
        document = {"version": VERSION, "skill": self.skill_folder, "inode": inode, **content}
        write_atomically(self.path(name), json.dumps(document).encode())
        sync_folder(self._folder)

    def rename(self, name: Document, new_name: Document) -> None:
        when_free(os.replace, self.path(name), self.path(new_name))
        sync_folder(self._folder)

    def discard(self, name: Document) -> None:
        remove_if_present(self.path(name))

    def path(self, name: Document) -> str:
        if name != "following-undo":
            return os.path.join(self._folder, f"{name}.json")
        status = os.stat(self.skill_folder)
        return os.path.join(
            os.path.dirname(self._folder), "by-inode", f"{status.st_dev}-{status.st_ino}.json"
        )
