"""The journals of fixes and of new skills. Unlike a generation's, these may span any folders."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.errors import UsageError
from cskill.files.writing import EDITS_FOLDER
from cskill.files.writing.atomic_file import Content, remove_if_present, sync_folder, write_atomically
from cskill.files.writing.journal import (
    Journal,
    journal_from_json,
    journal_to_json,
    roll_back,
    write_together,
)
from cskill.files.writing.locks import locked, unusable_state_folder

_VERSION = 1


class EditLog:
    def __init__(self, state_folder: str) -> None:
        self._state_folder = state_folder
        self._folder = os.path.join(state_folder, EDITS_FOLDER)

    def write(
        self,
        files: Mapping[str, Content],
        *,
        expected: Mapping[str, bytes | None],
        moves: Sequence[Move] = (),
    ) -> None:
        """As `write_together`. Where a kill could lose nothing, it works without a state folder too."""
        is_harmless = not moves and (len(files) == 1 or not any(map(os.path.lexists, files)))
        if is_harmless and not self._is_writable():
            write_together(_Nowhere(), files, expected=expected)
            return
        with locked(self._state_folder, self._folder):
            write_together(_JournalFile(self._folder), files, expected=expected, moves=moves)

    def has_unfinished(self, places: Iterable[str]) -> bool:
        """Whether a write in or below one of these paths was killed, or is under way."""
        return any(self._journals(places))

    def recover(self, places: Sequence[str]) -> list[str]:
        """Rolls back the killed writes in or below these paths. Returns notes for the user."""
        if not self.has_unfinished(places):
            return []
        notes = []
        with locked(self._state_folder, self._folder):
            for path, journal in self._journals(places):
                _, changed = roll_back(journal)
                os.unlink(path)
                notes.append("Rolled back a write that was interrupted.")
                notes += (f"Kept {file}, which has changed since." for file in changed)
        return notes

    def _is_writable(self) -> bool:
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
        return os.access(self._folder, os.W_OK)

    def _journals(self, places: Iterable[str]) -> Iterator[tuple[str, Journal]]:
        names = sorted(os.listdir(self._folder)) if os.access(self._folder, os.R_OK) else []
        folders = [os.path.realpath(os.path.dirname(at) if os.path.isfile(at) else at) for at in places]
        for path in (os.path.join(self._folder, name) for name in names if name.endswith(".json")):
            journal = _load(path)
            if journal and any(paths.is_within(file.path, at) for file in journal.files for at in folders):
                yield path, journal


class _JournalFile:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._path = os.path.join(folder, f"{os.urandom(8).hex()}.json")

    def keep(self, journal: Journal) -> None:
        touched = [*(file.path for file in journal.files), *(move.source for move in journal.moves)]
        root = os.path.commonpath([os.path.dirname(path) for path in (*touched, *journal.new_folders)])
        document = {"version": _VERSION, "root": root, **journal_to_json(journal, root)}
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            write_atomically(self._path, json.dumps(document).encode())
        except OSError as error:
            raise unusable_state_folder(self._folder, error) from None
        sync_folder(self._folder)

    def complete(self) -> None:
        remove_if_present(self._path)

    discard = complete


class _Nowhere:
    def keep(self, journal: Journal) -> None:
        pass

    def complete(self) -> None:
        pass

    discard = complete


def _load(path: str) -> Journal | None:
    try:
        with open(path, "rb") as file:
            document = json.load(file)
        if document["version"] > _VERSION:
            raise UsageError(f"{path} was written by a newer cskill. Upgrade cskill.")
        return journal_from_json(document, document["root"])
    except FileNotFoundError:
        return None  # Its write has just been completed.
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"{path} is damaged. Delete it and try again.") from None
