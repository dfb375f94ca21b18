"""Takes back the latest change to files, whichever command made it."""

import os
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.changes.consent import Consent, ConsentNeeded, Protected
from cskill.changes.history import History
from cskill.changes.model import Command
from cskill.changes.transaction import Transaction
from cskill.changes.undo import View, listed_changes, plan_undo, undo
from cskill.check.still_ignored import with_ignore_patterns
from cskill.operations.select import Selector
from cskill.settings.user import UserSettings

NOTHING_TO_UNDO = "There is nothing to undo here."


class UndoOutcome(NamedTuple):
    command: Command | None = None
    """None if there was nothing to undo."""
    restored: Sequence[str] = ()
    notes: Sequence[str] = ()
    error: str | None = None
    protected: Sequence[Protected] = ()
    patch: str | None = None

    def to_json(self, cwd: str) -> dict[str, Any]:
        restored = [paths.relative(path, os.path.realpath(cwd)) for path in self.restored]
        return {
            "ok": self.error is None,
            "command": self.command,
            "restored": restored,
            "removed": removed_among(restored, os.path.realpath(cwd)) if self.patch is None else [],
            "notes": self.notes,
            "error": self.error,
            **({} if self.patch is None else {"diff": self.patch}),
        }


class PastChange(NamedTuple):
    command: Command
    time: datetime
    files: list[str]

    def to_json(self, cwd: str) -> dict[str, Any]:
        files = [paths.relative(path, os.path.realpath(cwd)) for path in self.files]
        return {"command": self.command, "time": self.time.isoformat(timespec="seconds"), "files": files}


def removed_among(restored: Sequence[str], folder: str) -> list[str]:
    """Of the files that an undo has just taken back, from this folder: those that the change had added."""
    return [path for path in restored if not os.path.lexists(os.path.join(folder, path))]


def places_of(selector: Selector, arguments: Sequence[str], history: History) -> list[str]:
    """Each path, and the skills that it means. It may be a path that a change has done away with."""
    places = []
    for argument in arguments or [os.curdir]:
        path = os.path.realpath(selector.path_of(argument))
        try:
            places += [path, *(os.path.realpath(skill.folder) for skill in selector.all([argument]))]
        except UsageError:
            if not any(listed_changes(history, View([path]))):
                raise
            places.append(path)
    return places


def undo_latest(
    view: View, cwd: str, user: UserSettings, consent: Consent, unsaved: Collection[str] = ()
) -> UndoOutcome:
    with Transaction(user.state_folder, view.places, cwd) as transaction:
        try:
            undone = undo(
                transaction, view._replace(complete=with_ignore_patterns), consent, user.wording, unsaved
            )
        except ConsentNeeded as refusal:
            command = next(listed_changes(transaction.history, view))[0].journal.command
            error = f"`{command}` was not undone. {refusal}"
            return UndoOutcome(command, (), transaction.notes, error, refusal.protected)
    return UndoOutcome(*undone, transaction.notes) if undone else UndoOutcome(error=NOTHING_TO_UNDO)


def preview_undo(view: View, cwd: str, user: UserSettings) -> UndoOutcome:
    with Transaction(user.state_folder, (), cwd) as transaction:
        if transaction.history.unfinished(view.places):
            raise UsageError(
                f"A write is unfinished, and has no patch. {user.wording.sentence('roll back')}."
            )
        undoing = plan_undo(transaction, view._replace(complete=with_ignore_patterns))
    if undoing is None:
        return UndoOutcome(error=NOTHING_TO_UNDO)
    notes = [f"{it.message}; {user.wording.clause('replace protected', 'it')}." for it in undoing.protected]
    return UndoOutcome(undoing.command, undoing.changes.changed, notes, patch=undoing.changes.diff(cwd))


def past_changes(view: View, history: History) -> list[PastChange]:
    """In the order in which they would be undone."""
    return [
        PastChange(
            entries[0].journal.command,
            datetime.fromtimestamp(entries[0].moment / 1e9).astimezone(),
            sorted(path for entry in entries for path in entry.journal.changed),
        )
        for entries in listed_changes(history, view)
    ]
