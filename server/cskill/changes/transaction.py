"""The one way to write a change. Work it out inside the transaction, and no other command can interfere."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Self

from cskill.base import paths
from cskill.changes.apply import (
    ChangedMeanwhile,
    FolderStuck,
    Steps,
    apply,
    file_by_file,
    journal_for,
)
from cskill.changes.former_formats import convert_former_formats
from cskill.changes.history import Entry, History
from cskill.changes.journal import Journal
from cskill.changes.locks import Lock, UnusableStateFolder
from cskill.changes.model import ChangeRefused, ChangeSet, Command, FileChange
from cskill.changes.roll_back import roll_back
from cskill.files.atomic_file import remove_empty_folders


class Transaction:
    """Entering it waits for the lock, and rolls back the writes that were killed in `places`.

    Messages name files from `base`.
    """

    def __init__(self, state_folder: str, places: Iterable[str], base: str) -> None:
        self.state_folder = state_folder
        self.history = History(state_folder)
        self.notes: list[str] = []
        self.rolled_back: dict[Command, list[str]] = {}
        """The files that were restored, by the command that was killed."""
        self._places = [os.path.realpath(place) for place in places]
        self._base = os.path.realpath(base)
        self._lock = Lock(state_folder)
        self._state_problem: UnusableStateFolder | None = None

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except UnusableStateFolder as problem:
            self._state_problem = problem
        return self._begin()

    async def __aenter__(self) -> Self:
        await self._lock.acquire_in_turn()
        return self._begin()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()

    def name_of(self, path: str) -> str:
        return paths.shown_from(path, self._base)

    def write(self, changes: ChangeSet) -> None:
        """Whole, or else not at all and with `ChangeRefused`."""
        if not any(file.has_effect for file in changes.files):
            return
        try:
            self.recover([end for file in changes.files for end in (file.path, file.source)])
            if not all(map(os.path.isdir, changes.skills)):
                raise ChangeRefused("The skill was moved or removed meanwhile, so nothing was written.")
            try:
                self._write(changes)
            except FolderStuck:
                self._write(file_by_file(changes))
        except ChangedMeanwhile as changed:
            name = self.name_of(changed.path)
            raise ChangeRefused(f"{name} {changed.how}. Nothing was written.") from None
        except OSError as error:
            raise ChangeRefused(f"{self._cannot_write(error)} Nothing was written.") from None

    def require_writable(self, files: Iterable[FileChange], unsaved: Collection[str] = ()) -> None:
        """For files that are their authors' own. A rename would replace even one that is read-only."""
        for file in files:
            if file.source in unsaved:
                raise ChangeRefused(f"Save {self.name_of(file.source)} first: it has unsaved changes.")
            if os.path.exists(file.source) and not os.access(file.source, os.W_OK):
                raise ChangeRefused(f"{self.name_of(file.source)} is read-only. Nothing was written.")

    def recover(self, places: Collection[str]) -> None:
        """Whoever is still writing holds the lock, so each unfinished journal is that of a killed write."""
        for entry in self.history.unfinished(places):
            if self._state_problem:
                raise self._state_problem
            restored, kept = roll_back(entry.journal)
            entry.discard()
            self.rolled_back.setdefault(entry.journal.command, []).extend(restored)
            self.notes.append("Rolled back a write that was interrupted.")
            self.notes += (f"Kept {self.name_of(path)}, which has changed since." for path in kept)

    def _begin(self) -> Self:
        try:
            if not self._state_problem:
                convert_former_formats(self.state_folder, self.history)
            self.recover(self._places)
        except BaseException:
            self._lock.release()
            raise
        return self

    def _write(self, changes: ChangeSet) -> None:
        journal = journal_for(changes)
        entry, begun = self._keep(journal), Steps([], set())
        try:
            apply(changes, journal, begun)
            if entry and changes.command == "undo":
                entry.discard()
            elif entry:
                self.history.finish(entry)
        except BaseException:
            try:
                roll_back(journal, begun)
            except OSError as error:
                unfinished = "The write is unfinished, and the next change or undo here rolls it back."
                raise ChangeRefused(f"{self._cannot_write(error)} {unfinished}") from None
            if entry:
                entry.discard()
            raise
        remove_empty_folders(journal.emptied)
        if entry:
            with suppress(OSError):
                self.history.prune(entry)

    def _keep(self, journal: Journal) -> Entry | None:
        """Where a kill could lose nothing, a write does without a state folder."""
        try:
            if not self._state_problem:
                return self.history.begin(journal)
        except OSError as error:
            self._state_problem = UnusableStateFolder(self.state_folder, error)
        is_harmless = len(journal.files) == 1 or not any(file.before for file in journal.files)
        # An undo must also strike its change from the history.
        if not is_harmless or journal.moves or journal.command == "undo":
            raise self._state_problem
        self.notes.append(f"This change cannot be undone. {self._state_problem}")
        return None

    def _cannot_write(self, error: OSError) -> str:
        name = self.name_of(os.fsdecode(error.filename or self._base))
        return f"Cannot write {name}: {error.strerror or error}."


def open_history(state_folder: str) -> History:
    """For reading, with the former formats converted."""
    with Transaction(state_folder, (), state_folder) as transaction:
        return transaction.history


def unfinished_commands(state_folder: str, places: Collection[str]) -> list[Command]:
    """Those whose write was killed in these real places. It changes no file there."""
    with Transaction(state_folder, (), state_folder) as transaction:
        return [entry.journal.command for entry in transaction.history.unfinished(places)]
