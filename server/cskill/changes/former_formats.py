"""Moves the journals and undo data of version 1 into the history, and its previews to their place."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.changes import FORMER_JOURNAL, FORMER_SKILLS, FORMER_UNFINISHED, SKILLS, names_in
from cskill.changes.history import Entry, History
from cskill.changes.journal import Journal, journal_from_json
from cskill.changes.model import folders_left, reversed_moves
from cskill.files.atomic_file import remove_if_present
from cskill.files.stored import UnusableDocument, load_stored

_BOOKKEEPING = (contract.RECORD, f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}/")
_UNCHANGED = ("preview.json", "spec-preview.json", "drafts.json")


def convert_former_formats(state_folder: str, history: History) -> None:
    """A file that cannot be converted stays where it is, and holds up nothing."""
    migrations: dict[frozenset[tuple[str, str | None]], Entry] = {}
    for path, convert, is_finished in _former_files(state_folder):
        with suppress(OSError, UnusableDocument):
            if journal := load_stored(path, 1, convert):
                journal = journal._replace(began=journal.began or os.stat(path).st_mtime_ns)
                written = frozenset((file.path, file.after) for file in journal.files)
                # A migration stored its undo data first, and then wrote as a fix does.
                if not is_finished and written in migrations:
                    migrations.pop(written).discard()
                    journal = journal._replace(command="migrate")
                entry = history.add(journal, journal.began, is_finished=is_finished)
                if convert is _of_migration:
                    migrations[written] = entry
                remove_if_present(path)
    for key in names_in(former := os.path.join(state_folder, FORMER_SKILLS)):
        folder, new_folder = os.path.join(former, key), os.path.join(state_folder, SKILLS, key)
        with suppress(OSError):
            for name in filter(_UNCHANGED.__contains__, names_in(folder)):
                os.makedirs(new_folder, mode=0o700, exist_ok=True)
                os.replace(os.path.join(folder, name), os.path.join(new_folder, name))
            remove_if_present(os.path.join(folder, "lock"))
            os.rmdir(folder)  # Unless it has copies of somebody's work, who was told this path.


def _former_files(state_folder: str) -> Iterator[tuple[str, Callable[[Any], Journal], bool]]:
    def inside(name: str) -> list[str]:
        folder = paths.join(state_folder, name)
        return [os.path.join(folder, it) for it in names_in(folder) if not it.endswith(".tmp")]

    for folder in inside(FORMER_SKILLS):
        yield os.path.join(folder, "undo.json"), _of_skill, True
        yield os.path.join(folder, FORMER_JOURNAL), _of_skill, False
    # These are second copies. They get the names of the first, if those were still there.
    yield from ((path, _of_skill, True) for path in inside(f"{FORMER_SKILLS}/by-inode"))
    yield from ((path, _of_migration, True) for path in inside("migrations"))
    yield from ((path, _of_fix, False) for path in inside(FORMER_UNFINISHED))


def _of_skill(document: Any) -> Journal:
    began = document["generation"]
    own = {"root": document["skill"], "skills": [os.curdir], "began": began or 0}
    return _journal("generate" if began else "undo", document | own)


def _of_fix(document: Any) -> Journal:
    return _journal("check --fix", document)


def _of_migration(document: Any) -> Journal:
    moves = [Move(source, target) for source, target, *_ in document["files"]]
    files = [
        {"path": target, "before": {"base64": before, "mode": None, "modified": None}, "after": after}
        for _, target, before, after in document["files"]
    ]
    root = os.path.commonpath([os.path.dirname(end) for move in moves for end in move])
    made = folders_left(reversed_moves(moves))
    return _journal("migrate", {"root": root, "files": files, "moves": moves, "newFolders": made})


def _journal(command: str, document: Any) -> Journal:
    sources = {target: source for source, target in document.get("moves", ())}
    files = [
        {
            "source": sources.get(file["path"], file["path"]),
            "bookkeeping": "skill" in document and file["path"].startswith(_BOOKKEEPING),
            "carried": False,
            **file,
        }
        for file in document["files"]
    ]
    root = document["root"]
    inode = os.stat(root).st_ino if os.path.isdir(root) else 0
    added = {"began": 0, "inode": inode, "skills": [], "folderMoves": [], "emptied": {}, "tag": ""}
    return journal_from_json({**added, **document, "command": command, "files": files})
