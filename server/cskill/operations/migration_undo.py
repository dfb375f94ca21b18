"""What each migration replaced, kept in the state folder so that it can be undone."""

import json
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import fingerprint
from cskill.check.fixes import Changes, FileChange
from cskill.files.snapshot import Snapshot
from cskill.files.writing.atomic_file import remove_if_present, write_atomically
from cskill.files.writing.edit_log import EditLog
from cskill.files.writing.journal import read_data
from cskill.files.writing.locks import unusable_state_folder

_VERSION = 1
_KEPT = 20


class UndoRecord:
    def __init__(self, state_folder: str) -> None:
        self._folder = os.path.join(state_folder, "migrations")

    @contextmanager
    def kept(self, changes: list[FileChange]) -> Iterator[None]:
        """It is written first, so that no migration is ever without one."""
        files = [
            [source, target, b64encode(before).decode(), fingerprint(after)]
            for source, target, before, after in changes
        ]
        path = os.path.join(self._folder, f"{time.time_ns():020}.json")
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            write_atomically(path, json.dumps({"version": _VERSION, "files": files}).encode())
        except OSError as error:
            raise unusable_state_folder(self._folder, error) from None
        try:
            yield
        except BaseException:
            remove_if_present(path)
            raise
        for old in self._records()[_KEPT:]:
            remove_if_present(old)

    def undo(self, places: list[str], log: EditLog) -> list[str]:
        """The latest migration that changed a file in one of these places. Returns the paths restored."""
        for path in self._records():
            files = _read(path)
            if not any(paths.is_within(end, place) for file in files for end in file[:2] for place in places):
                continue
            if all(read_data(source) == before for source, _, before, _ in files):
                remove_if_present(path)  # It was rolled back, or undone by other means.
                continue
            changes = Changes(Snapshot())
            for source, target, before, written in files:
                now = read_data(target)
                if now is None or fingerprint(now) != written:
                    raise UsageError(
                        f"{target} has changed since the migration, and undoing would lose that. "
                        f"Nothing was written."
                    )
                changes.files[source] = FileChange(target, source, now, before)
            changes.write(log)
            remove_if_present(path)
            return sorted(changes.files)
        raise UsageError("There is no migration to undo here.")

    def _records(self) -> list[str]:
        """The latest first."""
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        return [
            os.path.join(self._folder, name) for name in sorted(names, reverse=True) if name.endswith(".json")
        ]


def _read(path: str) -> list[tuple[str, str, bytes, str]]:
    try:
        stored = json.loads(read_data(path) or b"")
        if stored["version"] > _VERSION:
            raise UsageError(f"{path} was written by a newer cskill. Upgrade cskill.")
        return [
            (source, target, b64decode(before), written)
            for source, target, before, written in stored["files"]
        ]
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"{path} is damaged. Delete it and try again.") from None
