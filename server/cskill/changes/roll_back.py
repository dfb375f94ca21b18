"""Takes back a write that did not end."""

import os
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.changes import names_in
from cskill.changes.apply import Steps, is_behind_link, put
from cskill.changes.journal import Journal, JournalledFile, is_listed
from cskill.changes.model import after_moves, reversed_moves
from cskill.files.atomic_file import (
    is_torn,
    mode_of,
    read_data,
    remove_empty_folders,
    remove_if_present,
    stage,
)
from cskill.files.busy import when_free


class RolledBack(NamedTuple):
    restored: list[str]
    kept: list[str]
    """Left alone, because somebody has changed them since."""


def roll_back(journal: Journal, begun: Steps | None = None) -> RolledBack:
    """After a kill nothing tells what was begun, so it goes by how the files look."""
    written = [it for it in journal.files if not it.is_carried and (begun is None or it.path in begun.files)]
    restored, changed = _restore_contents(journal, written)
    made = journal.moves if begun is None else begun.moves
    folders = [move for move in made if move in journal.folder_moves]
    back = reversed_moves(move for move in made if move not in folders)
    moved = _move_back(back[::-1])
    for move in folders:
        remove_empty_folders(it for it in journal.new_folders if paths.is_within(it, move.target))
        moved += _folder_back(move, journal)
    remove_empty_folders(journal.new_folders)

    now = _places_after(moved, [it.path for it in journal.files])
    left = {*changed, *(it for it in journal.files if now[it.path] != it.source and is_listed(now[it.path]))}
    home = {*restored, *(it for it in journal.files if now[it.path] != it.path)}
    return RolledBack(
        sorted(file.source for file in home - left if not file.is_bookkeeping),
        sorted({now[file.path] for file in left}),
    )


def _places_after(moves: list[Move], files: list[str]) -> dict[str, str]:
    """Where the moves, made in turn, take each file."""
    turns: dict[str, list[int]] = {}
    for turn, move in enumerate(moves):
        turns.setdefault(move.source, []).append(turn)

    def place(path: str, made: int = 0) -> str:
        later = [turn for it in paths.ancestors(path) for turn in turns.get(it, ()) if turn >= made]
        return place(after_moves(path, [moves[min(later)]]), min(later) + 1) if later else path

    return {path: place(path) for path in files}


def way_back(move: Move, journal: Journal) -> list[Move]:
    """A skill takes along what it has gained. A renamed folder of skills leaves its new ones behind."""
    source, target = move
    own = {paths.relative(file.path, target).partition("/")[0] for file in journal.files}
    is_renamed = os.path.basename(source) != os.path.basename(target)
    names = names_in(target)
    staying = [it for it in names if is_renamed and it not in own and _has_files(paths.join(target, it))]
    if os.path.isdir(target) and not os.path.islink(target) and not (staying or os.path.lexists(source)):
        return [Move(target, source)]
    moves = (Move(paths.join(target, it), paths.join(source, it)) for it in names if it not in staying)
    return [it for it in moves if os.path.isdir(it.source) and not os.path.lexists(it.target)]


def _has_files(path: str) -> bool:
    return not os.path.isdir(path) or any(files for _, _, files in os.walk(path))


def _restore_contents(
    journal: Journal, files: list[JournalledFile]
) -> tuple[list[JournalledFile], list[JournalledFile]]:
    """Returns the files that it restored, and those that somebody has changed."""
    ours, changed = [], []
    for file in files:
        now, is_there = read_data(file.path), os.path.isdir(os.path.dirname(file.path))
        if now == (file.before and file.before.data) or not is_there or is_behind_link(file.path):
            continue
        if file.is_written(now) or _is_half_written(journal, file, now):
            ours.append(file)
        elif now is not None or file.source == file.path:
            changed.append(file)
    for file in journal.files:
        remove_if_present(journal.staged(file.path))  # Before restoring, as the disk may be full.
    for file in ours:
        if file.before:
            stage(journal.staged(file.path), file.before, like=file.path)
        put(journal, file.path, exists=file.before is not None)
    return ours, changed


def _is_half_written(journal: Journal, file: JournalledFile, now: bytes | None) -> bool:
    staged = read_data(journal.staged(file.path))
    if file.before is None or now is None or staged is None or not file.is_written(staged):
        return False
    return is_torn(now, file.before.data, staged)


def _folder_back(move: Move, journal: Journal) -> list[Move]:
    """Whole, or else in parts, as when git has brought the old folder back meanwhile."""
    back = way_back(move, journal)
    if back and back != reversed_moves([move]) and not os.path.lexists(move.source):
        os.mkdir(move.source, mode_of(move.target))
    inside = (file.source for file in journal.files if paths.is_within(file.source, move.source))
    files = [Move(after_moves(source, [move]), source) for source in inside]
    return _move_back([*back, *files])


def _move_back(moves: list[Move]) -> list[Move]:
    """Returns those that it made. None replaces anything."""
    made = []
    for move in moves:
        if is_listed(move.source) and not is_listed(move.target):
            os.makedirs(os.path.dirname(move.target), exist_ok=True)
            when_free(os.rename, *move)
            made.append(move)
    return made
