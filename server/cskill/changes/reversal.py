"""The change that takes a journal's write back, given what the files are now."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.changes.journal import Journal, JournalledFile, is_listed
from cskill.changes.model import (
    GENERATIONS,
    IGNORE_FILE,
    ChangeSet,
    FileChange,
    after_moves,
    reversed_moves,
)
from cskill.changes.roll_back import way_back
from cskill.files.atomic_file import Content, mode_of, read_data


class Reversal(NamedTuple):
    changes: ChangeSet
    changed_since: list[FileChange]
    """Those of its files that would take somebody's later work with them."""


def reverse(journal: Journal) -> Reversal:
    back = [it for move in journal.folder_moves for it in way_back(move, journal)]
    # A folder that cannot go back whole is made anew, and what it held goes back piece by piece.
    split = [move for move in journal.folder_moves if Move(move.target, move.source) not in back]
    files, changed_since = [], []
    for file in journal.files:
        if split and file.source == file.path and IGNORE_FILE.fullmatch(os.path.basename(file.path)):
            continue  # What stays behind may rely on the new patterns.
        for change, is_intact in _reverse_file(file, back):
            files.append(change)
            # Deleting generated code is how users ask for it again, so it is no work to protect.
            is_free = change.before is None and journal.command in GENERATIONS
            if not (is_intact or is_free):
                changed_since.append(change)
    made = {
        after_moves(it, reversed_moves(journal.folder_moves)): mode for it, mode in journal.emptied.items()
    }
    made |= {source: mode_of(target) for source, target in split if os.path.isdir(target)}
    left = {it for file in journal.files for it in paths.ancestors(os.path.dirname(file.path))}
    emptied = {
        *(after_moves(it, back) for it in journal.new_folders),
        *(it for it in left if any(paths.is_within(it, target) for _, target in split)),
    }
    return Reversal(ChangeSet("undo", files, (), back, made, emptied), changed_since)


def _reverse_file(file: JournalledFile, back: list[Move]) -> Iterator[tuple[FileChange, bool]]:
    """Each change, and whether what it replaces is cskill's own writing or the old content already."""
    now = read_data(file.path)
    home = after_moves(file.source, reversed_moves(back))
    occupant = read_data(home) if home != file.path and is_listed(home) else None
    present = occupant if now is None else now
    old = present if file.is_carried else file.before and file.before.data
    _, mode, modified = file.before or Content(b"")
    mode = mode if now is None else None  # cskill changes no mode, so another one is its owner's choice.
    restoring = FileChange(file.source, now, old, file.path, mode, modified, file.is_bookkeeping)
    is_intact = file.is_written(now) or (now == old and not file.is_carried)
    if occupant is None:
        yield restoring, is_intact
    else:
        yield restoring._replace(before=occupant, moved_from=home), occupant == old
        yield FileChange(after_moves(file.path, back), now, None, file.path), is_intact or now is None
