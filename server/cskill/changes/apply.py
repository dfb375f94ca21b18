"""Puts a change on the disk under its journal.

The order is always the same: folders move, files move, new contents are staged, and then put in place.
"""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.changes.journal import Journal, JournalledFile, digest, is_listed
from cskill.changes.model import ChangeSet, FileChange, after_moves, reversed_moves
from cskill.files.atomic_file import (
    Content,
    mode_of,
    put_in_place,
    read_content,
    read_data,
    refuse_device,
    remove_if_present,
    stage,
    sync_folder,
)
from cskill.files.busy import when_free


class ChangedMeanwhile(Exception):
    """Somebody changed this path after the change was worked out."""

    def __init__(self, path: str, how: str = "changed while cskill was working") -> None:
        self.path, self.how = path, how


class FolderStuck(Exception):
    """Windows renames no folder that a program is in, and a container none that came with its image."""


class Steps(NamedTuple):
    moves: list[Move]
    files: set[str]


def journal_for(changes: ChangeSet) -> Journal:
    """Raises `ChangedMeanwhile` unless the files are as the change expects them."""
    moves, back = changes.folder_moves, reversed_moves(changes.folder_moves)
    files = []
    for file in changes.files:
        refuse_device(file.path)
        before = read_content(file.source)
        if (before and before.data) != file.before:
            raise ChangedMeanwhile(file.source)
        if is_behind_link(file.path):
            raise ChangedMeanwhile(file.path, "now leads through a symlink")
        if file.has_effect:
            is_carried = file.before == file.after and after_moves(file.source, moves) == file.path
            after = None if file.after is None else digest(file.after)
            kept = None if is_carried else before
            files.append(JournalledFile(file.path, file.source, kept, after, file.is_bookkeeping, is_carried))
    needed = {*changes.new_folders, *(os.path.dirname(file.path) for file in files if file.after)}
    above = {it for folder in needed for it in paths.ancestors(folder)}
    ends = [*changes.skills, *(os.path.dirname(end) for it in changes.files for end in (it.path, it.source))]
    candidates = list(filter(os.path.isdir, paths.ancestors(ends[0])))
    root = next((it for it in candidates if all(paths.is_within(end, it) for end in ends)), candidates[-1])
    return Journal(
        changes.command,
        changes.began or time.time_ns(),
        root,
        os.stat(root).st_ino,
        files,
        changes.skills,
        moves,
        sorted(it for it in above if not os.path.isdir(after_moves(it, back))),
        {it: mode_of(now) for it in changes.emptied if os.path.isdir(now := after_moves(it, back))},
        os.urandom(4).hex() + ".",
    )


def apply(changes: ChangeSet, journal: Journal, begun: Steps) -> None:
    """Adds each step to `begun`, so that a roll-back cannot take another program's work for its own."""
    for folder in journal.new_folders:
        if not any(paths.is_within(folder, target) for _, target in journal.folder_moves):
            _make_folder(folder, changes)
    try:
        _move_all(journal.folder_moves, begun)
    except OSError:
        raise FolderStuck from None
    for folder in journal.new_folders:
        _make_folder(folder, changes)
    _move_all(journal.moves[len(journal.folder_moves) :], begun)
    written = {file.path for file in journal.files if not file.is_carried}
    files = [file for file in changes.files if file.path in written]
    for file in files:
        if file.after is not None:
            stage(journal.staged(file.path), Content(file.after, file.mode, file.modified), like=file.path)
    # Staging is slow and renaming is quick, so compare again just before the files are replaced.
    for file in files:
        if read_data(file.path) != file.before:
            raise ChangedMeanwhile(file.source)
    for file in files:
        begun.files.add(file.path)
        put(journal, file.path, exists=file.after is not None)
    for folder in {os.path.dirname(it) for it in (*written, *(end for move in begun.moves for end in move))}:
        sync_folder(folder)


def file_by_file(changes: ChangeSet) -> ChangeSet:
    """The same change with no folder renamed: each is made anew with its mode, and its files move."""
    moves, known = changes.folder_moves, {file.source for file in changes.files}
    files, made, emptied = [*changes.files], {**changes.new_folders}, {*changes.emptied}
    for folder, _, names in (found for source, _ in moves for found in os.walk(source)):
        made[after_moves(folder, moves)] = mode_of(folder)
        emptied.add(folder)
        for path in {os.path.join(folder, name) for name in names} - known:
            if not os.path.islink(path) and (data := read_data(path)) is not None:
                files.append(FileChange(after_moves(path, moves), data, data, path))
    return changes._replace(files=files, folder_moves=(), new_folders=made, emptied=emptied)


def _make_folder(folder: str, changes: ChangeSet) -> None:
    os.makedirs(folder, exist_ok=True)
    if folder in changes.new_folders:
        os.chmod(folder, changes.new_folders[folder])


def _move_all(moves: Iterable[Move], begun: Steps) -> None:
    for move in moves:
        # A disk that ignores letter case finds the source under the target's name.
        if is_listed(move.target) or (os.path.lexists(move.target) and not os.path.samefile(*move)):
            raise ChangedMeanwhile(move.target)
        begun.moves.append(move)
        try:
            when_free(os.rename, *move)
        except OSError:
            begun.moves.pop()
            raise


def put(journal: Journal, path: str, *, exists: bool) -> None:
    if exists:
        put_in_place(journal.staged(path), path)
    else:
        remove_if_present(path)


def is_behind_link(path: str) -> bool:
    """The path was real, so a link on it is new, and may lead anywhere."""
    return os.path.realpath(path).lower() != path.lower()
