"""Takes back the latest change in some places."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from cskill.base.advice import Wording
from cskill.changes import FORMER_SKILLS
from cskill.changes.consent import Consent, Protected, Reason, keep_copies, keep_copy
from cskill.changes.history import Entry, History
from cskill.changes.model import GENERATIONS, ChangeSet, Command, FileChange
from cskill.changes.previews import skill_state_folder
from cskill.changes.reversal import reverse
from cskill.changes.transaction import Transaction
from cskill.files.stored import UnusableDocument


class View(NamedTuple):
    """A part of the history."""

    places: Collection[str]
    """Real paths."""
    commands: Collection[Command] | None = None
    """None for all."""
    complete: Callable[[ChangeSet], ChangeSet] = lambda changes: changes
    """Adds to an undo what only a layer above can work out."""

    def shows(self, command: Command) -> bool:
        return command != "undo" and (self.commands is None or command in self.commands)


class Undoing(NamedTuple):
    entries: Sequence[Entry]
    changes: ChangeSet
    protected: Sequence[Protected]
    changed_bookkeeping: Sequence[FileChange]
    """It is replaced unasked, but may hold the only copy of a spec's text."""

    @property
    def command(self) -> Command:
        return self.entries[0].journal.command


class Undone(NamedTuple):
    command: Command
    restored: list[str]
    """Where the files are now, or were until they were deleted."""


def listed_changes(history: History, view: View) -> Iterator[list[Entry]]:
    """What each command wrote in the view, in the order of undoing. Writes that were killed come first."""
    killed = [it for it in history.unfinished(view.places) if view.shows(it.journal.command)]
    yield from ([entry] for entry in killed)
    yield from _by_command(history, view)


def has_generation(state_folder: str, skill_folder: str) -> bool:
    """For an editor, which asks often and must not wait for the lock."""
    key = os.path.basename(skill_state_folder(state_folder, skill_folder))
    try:
        return os.path.exists(os.path.join(state_folder, FORMER_SKILLS, key, "undo.json")) or any(
            listed_changes(History(state_folder), View([skill_folder], GENERATIONS))
        )
    except (UnusableDocument, OSError):
        return True  # Trying the undo tells the user what is wrong.


def latest_command(state_folder: str, skill_folder: str) -> Command | None:
    """What made the change that an undo there would take back. Also without the lock."""
    with contextlib.suppress(UnusableDocument, OSError):
        for entries in listed_changes(History(state_folder), View([skill_folder])):
            return entries[0].journal.command
    return None


def _by_command(history: History, view: View) -> Iterator[list[Entry]]:
    """The latest first."""
    groups: dict[int, list[Entry]] = {}
    for entry in history.finished(view.places):
        # Other commands may have written between the writes of one, but none of those precedes its start.
        while groups and entry.moment < (began := next(iter(groups))):
            yield groups.pop(began)
        if view.shows(entry.journal.command):
            groups.setdefault(entry.journal.began, []).append(entry)
    yield from groups.values()


def plan_undo(transaction: Transaction, view: View, unsaved: Collection[str] = ()) -> Undoing | None:
    if (entries := next(_by_command(transaction.history, view), None)) is None:
        return None
    reason: Reason = "edited" if entries[0].journal.command in GENERATIONS else "changed"
    reversals = [reverse(entry.journal) for entry in entries]
    parts = [reversal.changes for reversal in reversals]
    changes = parts[0]._replace(
        files=[file for part in parts for file in part.files],
        emptied={folder for part in parts for folder in part.emptied},
    )
    changes = view.complete(changes)
    changed_since = [file for reversal in reversals for file in reversal.changed_since]
    reasons: dict[str, Reason] = {it.source: reason for it in changed_since if not it.is_bookkeeping}
    reasons |= {it.source: "unsaved" for it in changes.files if it.has_effect and it.source in unsaved}
    protected = [Protected(path, transaction.name_of(path), why) for path, why in reasons.items()]
    return Undoing(entries, changes, protected, [it for it in changed_since if it.is_bookkeeping])


def undo(
    transaction: Transaction, view: View, consent: Consent, wording: Wording, unsaved: Collection[str] = ()
) -> Undone | None:
    """None if there is nothing to undo. A write that was killed counts as the latest change."""
    killed = [Undone(*it) for it in transaction.rolled_back.items() if it[0] != "undo"]
    if shown := [it for it in killed if view.shows(it.command)]:
        return shown[0]
    undoing = plan_undo(transaction, view, unsaved)
    if undoing is None:
        return next(iter(killed), None)
    changes, state_folder = undoing.changes, transaction.state_folder
    consent.require(undoing.protected, wording)
    copies = keep_copies(state_folder, undoing.protected, changes.files)
    for file in undoing.changed_bookkeeping:
        if file.before is not None:
            keep_copy(state_folder, file.source, file.before)
    later = list(takewhile(lambda it: it != undoing.entries[0], transaction.history.finished(view.places)))
    replaced = {file.source for file in changes.files}
    # A narrow view can replace all that a later change wrote, which then has nothing left to take back.
    moot = [it for it in later if all(file.path in replaced for file in it.journal.files)]
    transaction.write(changes)
    for entry in (*undoing.entries, *moot):
        entry.discard()
    transaction.notes += copies
    if not any(file.has_effect for file in changes.files):
        transaction.notes.append("Its files were as before already, or are gone, so none was changed.")
    return Undone(undoing.command, changes.changed)
