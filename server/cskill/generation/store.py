"""One skill's lock, journal, undo data and preview. They lie outside the workspace."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from typing import Any, Literal

from filelock import FileLock, Timeout

from cskill.generation.outcome import GenerationError
from cskill.settings.user import UserSettings
from cskill.skill.model import Skill

VERSION = 1
Document = Literal["journal", "undo", "preview"]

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
            raise GenerationError(
                f"Cannot keep a journal in {self._folder}: {error.strerror}. "
                "Set CSKILL_STATE_DIR to a folder that you can write to."
            ) from None
        return True

    def note_place(self) -> None:
        """Lets `earlier_place` find this store once the skill's folder has been renamed."""
        with suppress(OSError):
            os.makedirs(os.path.dirname(note := self._place_note()), mode=0o700, exist_ok=True)
            write_durably(note, os.fsencode(self.skill_folder))

    def earlier_place(self) -> str | None:
        """Where a folder with this one's inode was last generated, if nothing is there now."""
        with suppress(OSError), open(self._place_note(), "rb") as file:
            place = os.fsdecode(file.read())
            return None if os.path.lexists(place) else place
        return None

    def _place_note(self) -> str:
        status = os.stat(self.skill_folder)
        return os.path.join(os.path.dirname(self._folder), "places", f"{status.st_dev}-{status.st_ino}")

    def adopt_undo(self, other: "Store") -> None:
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            os.replace(other.path("undo"), self.path("undo"))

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

    def damaged(self, name: Document) -> GenerationError:
        return GenerationError(f"{self.path(name)} is damaged. Delete it and try again.")

    def save(self, name: Document, content: dict[str, Any]) -> None:
        document = {"version": VERSION, "skill": self.skill_folder, **content}
        staged = self.path(name) + ".tmp"
        try:
            write_durably(staged, json.dumps(document).encode())
            os.replace(staged, self.path(name))
        finally:
            remove_if_present(staged)
        sync_folder(self._folder)

    def rename(self, name: Document, new_name: Document) -> None:
        os.replace(self.path(name), self.path(new_name))
        sync_folder(self._folder)

    def discard(self, name: Document) -> None:
        remove_if_present(self.path(name))

    def path(self, name: Document) -> str:
        return os.path.join(self._folder, f"{name}.json")


def write_durably(path: str, data: bytes) -> None:
    """Writes a new file. Whatever was at the path is removed first, so no symlink is written through."""
    remove_if_present(path)
    try:
        with open(path, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = path
        raise


def remove_if_present(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def sync_folder(folder: str) -> None:
    """Makes renames outlast a power cut, where the system can: Windows cannot open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
