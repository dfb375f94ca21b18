"""Writes a skill's files together or not at all.

The old contents go into a journal; the new ones are staged beside their places and renamed in. While the
journal exists, the write has not happened and `roll_back` takes it back. Renaming the journal to the undo
data is the one step that completes it.
"""

import os
import stat
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from cskill import paths
from cskill.generation.outcome import GenerationError
from cskill.generation.store import Document, Store, remove_if_present, sync_folder, write_durably
from cskill.skill.record import fingerprint

_STAGED_SUFFIX = ".cskill-tmp"


class Content(NamedTuple):
    data: bytes
    mode: int | None = None
    """None keeps that of the file that is replaced."""
    modified: int | None = None


class Entry(NamedTuple):
    path: str
    before: Content | None
    after: str | None
    """The new content's fingerprint; None where the file is deleted."""

    def is_as_written(self) -> bool:
        now = read_content(self.path)
        return (fingerprint(now.data) if now else None) == self.after

    def is_as_before(self) -> bool:
        return read_data(self.path) == _data(self.before)


class Journal(NamedTuple):
    entries: list[Entry]
    new_folders: list[str]
    generation: int | None
    """When the generation began. None for another write, which does not become the undo data."""


def write_together(
    store: Store,
    files: Mapping[str, Content | None],
    *,
    expected: Mapping[str, bytes | None],
    generation: int | None = None,
) -> None:
    """Replaces or, for None, deletes files at real paths, provided that the `expected` ones are unchanged."""
    for path in files:
        _require_inside(store, path)
    entries = [Entry(path, read_content(path), new and fingerprint(new.data)) for path, new in files.items()]
    above = {folder for path in files for folder in paths.ancestors(os.path.dirname(path))}
    journal = Journal(entries, sorted(folder for folder in above if not os.path.isdir(folder)), generation)
    store.save("journal", _to_json(journal, store.skill_folder))
    try:
        for entry in entries:
            if new := files[entry.path]:
                kept_mode = entry.before.mode if entry.before and new.mode is None else new.mode
                _stage(entry.path, new._replace(mode=kept_mode))
        # As late as can be: staging takes time, and renaming does not.
        _require_unchanged(store, expected)
        for path, new in files.items():
            _put_in_place(path, new)
        for folder in {os.path.dirname(path) for path in files}:
            sync_folder(folder)
        if generation is None:
            store.discard("journal")
        else:
            store.rename("journal", "undo")
    except BaseException:
        roll_back(store, journal)
        raise


def roll_back(store: Store, journal: Journal) -> tuple[list[str], list[str]]:
    """Returns the paths restored, and those left alone because somebody has changed them since."""
    restored, changed = [], []
    for entry in journal.entries:
        _require_inside(store, entry.path)
        remove_if_present(_staged(entry.path))  # First, as the disk may be full.
    for entry in journal.entries:
        if entry.is_as_before():
            continue
        if not entry.is_as_written():
            changed.append(entry.path)
            continue
        if entry.before:
            _stage(entry.path, entry.before)
        _put_in_place(entry.path, entry.before)
        restored.append(entry.path)
    remove_empty_folders(journal.new_folders)
    store.discard("journal")
    return restored, changed


def load_journal(store: Store, name: Document) -> Journal | None:
    document = store.load(name)
    try:
        return None if document is None else _from_json(document, store.skill_folder)
    except (KeyError, TypeError, ValueError):
        raise store.damaged(name) from None


def read_content(path: str) -> Content | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        return Content(file.read(), stat.S_IMODE(status.st_mode), status.st_mtime_ns)


def remove_empty_folders(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def read_data(path: str) -> bytes | None:
    return _data(read_content(path))


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


def _staged(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{_STAGED_SUFFIX}")


def _stage(path: str, content: Content) -> None:
    staged = _staged(path)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        write_durably(staged, content.data)
    except OSError as error:
        error.filename = path
        raise
    if content.mode is not None:
        os.chmod(staged, content.mode)
    if content.modified is not None:
        os.utime(staged, ns=(content.modified, content.modified))


def _put_in_place(path: str, content: Content | None) -> None:
    if content is None:
        remove_if_present(path)
    else:
        os.replace(_staged(path), path)


def _require_inside(store: Store, path: str) -> None:
    if not paths.is_within(os.path.realpath(path), store.skill_folder):
        name = paths.relative(path, store.skill_folder)
        raise GenerationError(f"{name} leads out of the skill's folder, so cskill does not write it.")


def _require_unchanged(store: Store, expected: Mapping[str, bytes | None]) -> None:
    for path, data in expected.items():
        if read_data(path) != data:
            name = paths.relative(path, store.skill_folder)
            raise GenerationError(f"{name} changed while cskill was working, so it was not replaced.")


def _to_json(journal: Journal, root: str) -> dict[str, Any]:
    def content(old: Content) -> dict[str, Any]:
        return {"base64": b64encode(old.data).decode(), "mode": old.mode, "modified": old.modified}

    return {
        "generation": journal.generation,
        "newFolders": [paths.relative(folder, root) for folder in journal.new_folders],
        "files": [
            {"path": paths.relative(path, root), "before": before and content(before), "after": after}
            for path, before, after in journal.entries
        ],
    }


def _from_json(document: dict[str, Any], root: str) -> Journal:
    def content(old: dict[str, Any]) -> Content:
        return Content(b64decode(old["base64"]), old["mode"], old["modified"])

    entries = [
        Entry(paths.join(root, file["path"]), file["before"] and content(file["before"]), file["after"])
        for file in document["files"]
    ]
    return Journal(
        entries, [paths.join(root, name) for name in document["newFolders"]], document["generation"]
    )
