"""Changes several files together or not at all.

The old contents go into a journal before anything is touched. While the journal is kept, the write has not
happened, and `roll_back` takes it back.
"""

import os
import stat
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.text import fingerprint
from cskill.files.busy import when_free
from cskill.files.writing.atomic_file import (
    Content,
    is_torn,
    put_in_place,
    refuse_device,
    remove_if_present,
    stage,
    sync_folder,
)


class ChangedMeanwhile(Exception):
    """Somebody changed this file after its new content was worked out."""

    def __init__(self, path: str) -> None:
        self.path = path


class JournalledFile(NamedTuple):
    path: str
    """Where it is once the moves are made."""
    before: Content | None
    after: str | None
    """The new content's fingerprint; None where the file is deleted."""

    def is_as_written(self) -> bool:
        now = read_data(self.path)
        return (None if now is None else fingerprint(now)) == self.after

    def is_as_before(self) -> bool:
        return read_data(self.path) == (self.before.data if self.before else None)

    def is_half_written(self) -> bool:
        now, staged = read_data(self.path), read_data(_staged(self.path))
        if self.before is None or now is None or staged is None or fingerprint(staged) != self.after:
            return False
        return is_torn(now, self.before.data, staged)


class Journal(NamedTuple):
    files: list[JournalledFile]
    new_folders: list[str]
    moves: Sequence[Move] = ()


class Keeper(Protocol):
    """Where a journal lies while its write is under way."""

    def keep(self, journal: Journal) -> None: ...

    def complete(self) -> None:
        """The one step that makes the write final."""

    def discard(self) -> None: ...


def write_together(
    keeper: Keeper,
    files: Mapping[str, Content | None],
    *,
    expected: Mapping[str, bytes | None],
    moves: Sequence[Move] = (),
) -> None:
    """Makes the moves, and then writes `files` or, for None, deletes them. All paths are real.

    Each move's target is among `files`. Nothing is changed unless the `expected` files are as given.
    """
    for path in files:
        refuse_device(path)
    # A roll-back tells its own work by how the files look, so the journal must begin from what was expected.
    _require(expected)
    origins = {target: source for source, target in moves}
    above = {folder for path in files for folder in paths.ancestors(os.path.dirname(path))}
    journal = Journal(
        [
            JournalledFile(path, _read_content(origins.get(path, path)), new and fingerprint(new.data))
            for path, new in files.items()
        ],
        sorted(folder for folder in above if not os.path.isdir(folder)),
        moves,
    )
    keeper.keep(journal)
    try:
        for path, new in files.items():
            if new:
                _stage(path, new, like=origins.get(path, path))
        # Staging is slow and renaming is quick, so compare now, just before the files are replaced.
        _require(expected)
        for source, target in moves:
            when_free(os.rename, source, target)
        for path, new in files.items():
            _put(path, new)
        for folder in {os.path.dirname(path) for path in (*files, *origins.values())}:
            sync_folder(folder)
        keeper.complete()
    except BaseException:
        roll_back(journal)
        keeper.discard()
        raise


def roll_back(journal: Journal) -> tuple[list[str], list[str]]:
    """Returns the paths restored, and those left alone because somebody has changed them since."""
    made = [move for move in journal.moves if _is_listed(move.target) and not _is_listed(move.source)]
    unmoved = {move.target for move in journal.moves if move not in made}
    files = [file for file in journal.files if file.path not in unmoved and not file.is_as_before()]
    ours = [file for file in files if file.is_as_written() or file.is_half_written()]
    for file in journal.files:
        remove_if_present(_staged(file.path))  # Before restoring, as the disk may be full.
    for file in ours:
        if file.before:
            _stage(file.path, file.before, like=file.path)
        _put(file.path, file.before)
    for source, target in made:
        when_free(os.rename, target, source)
    remove_empty_folders(journal.new_folders)
    return [file.path for file in ours], [file.path for file in files if file not in ours]


def remove_empty_folders(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def read_data(path: str) -> bytes | None:
    content = _read_content(path)
    return content.data if content else None


def journal_to_json(journal: Journal, root: str) -> dict[str, Any]:
    """With paths from `root`, so that the journal still holds if that folder is renamed."""

    def content(old: Content) -> dict[str, Any]:
        return {"base64": b64encode(old.data).decode(), "mode": old.mode, "modified": old.modified}

    return {
        "newFolders": [paths.relative(folder, root) for folder in journal.new_folders],
        "files": [
            {"path": paths.relative(path, root), "before": before and content(before), "after": after}
            for path, before, after in journal.files
        ],
        "moves": [[paths.relative(end, root) for end in move] for move in journal.moves],
    }


def journal_from_json(document: dict[str, Any], root: str) -> Journal:
    """Raises `KeyError`, `TypeError` or `ValueError` if the document is damaged."""

    def content(old: dict[str, Any]) -> Content:
        return Content(b64decode(old["base64"]), old["mode"], old["modified"])

    return Journal(
        [
            JournalledFile(
                paths.join(root, file["path"]), file["before"] and content(file["before"]), file["after"]
            )
            for file in document["files"]
        ],
        [paths.join(root, name) for name in document["newFolders"]],
        [Move(*(paths.join(root, end) for end in move)) for move in document.get("moves", ())],
    )


def _require(expected: Mapping[str, bytes | None]) -> None:
    for path, data in expected.items():
        if read_data(path) != data:
            raise ChangedMeanwhile(path)


def _read_content(path: str) -> Content | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        return Content(file.read(), stat.S_IMODE(status.st_mode), status.st_mtime_ns)


def _is_listed(path: str) -> bool:
    """Under exactly this name: a move may change nothing but letter case, which some disks ignore."""
    return os.path.lexists(path) and os.path.basename(path) in os.listdir(os.path.dirname(path))


def _staged(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.cskill-tmp")


def _stage(path: str, content: Content, *, like: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    stage(_staged(path), content, like=like)


def _put(path: str, content: Content | None) -> None:
    if content is None:
        remove_if_present(path)
    else:
        put_in_place(_staged(path), path)
