"""The journals in the state folder. One lies in `unfinished/` during its write, and then in `history/`."""

import os
import time
from collections.abc import Collection, Iterator
from functools import cache, partial
from hashlib import sha256
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.changes import HISTORY, UNFINISHED, names_in
from cskill.changes.journal import VERSION, Journal, journal_from_json
from cskill.changes.model import after_moves
from cskill.files.atomic_file import read_data, remove_if_present, sync_folder
from cskill.files.busy import when_free
from cskill.files.stored import load_stored, store

_KEPT = 20
"""Of one command in one folder, so that work elsewhere never pushes an entry out."""


class Entry(NamedTuple):
    file: str
    journal: Journal

    @property
    def moment(self) -> int:
        """When it was written, in nanoseconds."""
        return int(os.path.basename(self.file)[:20])

    def discard(self) -> None:
        remove_if_present(self.file)


class History:
    """Only whoever holds the lock may change it."""

    def __init__(self, state_folder: str) -> None:
        self._unfinished = os.path.join(state_folder, UNFINISHED)
        self._finished = os.path.join(state_folder, HISTORY)

    def unfinished(self, places: Collection[str]) -> list[Entry]:
        return list(_entries(self._unfinished, places, is_finished=False))

    def finished(self, places: Collection[str]) -> Iterator[Entry]:
        """The latest first."""
        return _entries(self._finished, places, is_finished=True)

    def begin(self, journal: Journal) -> Entry:
        # The order must hold even if the clock is set back.
        latest = (int(name[:20]) + 1 for name in _names(self._finished)[:1])
        return self.add(journal, max([time.time_ns(), *latest]), is_finished=False)

    def add(self, journal: Journal, moment: int, *, is_finished: bool) -> Entry:
        kind = sha256(os.fsencode(f"{journal.command}:{journal.root}")).hexdigest()[:16]
        file = os.path.join(self._finished if is_finished else self._unfinished, f"{moment:020}-{kind}.json")
        store(file, VERSION, journal.to_json())
        return Entry(file, journal)

    def finish(self, entry: Entry) -> None:
        """Makes the write final, in one step."""
        name = os.path.basename(entry.file)
        os.makedirs(self._finished, mode=0o700, exist_ok=True)
        when_free(os.replace, entry.file, os.path.join(self._finished, name))
        sync_folder(self._finished)

    def prune(self, entry: Entry) -> None:
        kind = os.path.basename(entry.file)[20:]
        for name in [name for name in _names(self._finished) if name.endswith(kind)][_KEPT:]:
            remove_if_present(os.path.join(self._finished, name))


def _names(folder: str) -> list[str]:
    return [name for name in reversed(names_in(folder)) if name.endswith(".json") and name[:20].isdigit()]


def _entries(folder: str, places: Collection[str], *, is_finished: bool) -> Iterator[Entry]:
    if not (names := _names(folder)):
        return
    places, above = set(places), {it for place in places for it in paths.ancestors(place)}
    by_inode = {os.stat(it).st_ino: it for it in above if os.path.isdir(it)}
    for file in (os.path.join(folder, name) for name in names):
        root, inode = _home_of(file)
        if inode in by_inode or root in above or not places.isdisjoint(paths.ancestors(root)):
            journal = load_stored(file, VERSION, partial(_where_it_is_now, by_inode, is_finished))
            if journal and journal.touches(places):
                yield Entry(file, journal)


@cache
def _home_of(file: str) -> tuple[str, int]:
    """A journal never changes, and most are of other places, so each is read only once to tell."""
    return load_stored(file, VERSION, lambda it: (str(it["root"]), int(it["inode"]))) or ("", -1)


def _where_it_is_now(by_inode: dict[int, str], is_finished: bool, document: Any) -> Journal | None:
    """Inodes and paths are both reused, so one alone counts only where the files bear it out.

    Only the journal's root is followed, on its own disk. So a renamed skill keeps the changes to it alone,
    but not its `new`.
    """

    def has_its_files(journal: Journal) -> bool:
        return not is_finished or all(os.path.lexists(file.path) for file in journal.files if file.after)

    journal = journal_from_json(document)
    if (renamed := by_inode.get(journal.inode, journal.root)) != journal.root:
        followed = journal_from_json(document, renamed)
        if has_its_files(followed) and _knows_a_content(followed):
            return followed
    is_same_folder = os.path.isdir(journal.root) and os.stat(journal.root).st_ino == journal.inode
    return journal if is_same_folder or has_its_files(journal) else None


def _knows_a_content(journal: Journal) -> bool:
    return any(
        data is not None and (file.is_written(data) or data == (file.before and file.before.data))
        for file in journal.files
        for data in map(read_data, {file.path, file.source, after_moves(file.source, journal.folder_moves)})
    )
