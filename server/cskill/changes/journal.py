"""What a write replaces. While the write lasts, this lets it be rolled back; afterwards, undone."""

import os
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence, Set
from hashlib import sha256
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.text import fingerprint
from cskill.changes.model import Command, renames
from cskill.files.atomic_file import Content

VERSION = 2


class JournalledFile(NamedTuple):
    path: str
    source: str
    """Where it was."""
    before: Content | None
    after: str | None
    """The new content's digest; None where the file is deleted."""
    is_bookkeeping: bool = False
    is_carried: bool = False
    """It only moves with its folder, so its content is not kept."""

    def is_written(self, data: bytes | None) -> bool:
        # Journals of version 1 have the fingerprint of the text.
        return self.after in ((None,) if data is None else (digest(data), fingerprint(data)))


class Journal(NamedTuple):
    command: Command
    began: int
    root: str
    """A folder above all its paths. With the inode, the journal follows it through a rename."""
    inode: int
    files: Sequence[JournalledFile]
    skills: Collection[str] = ()
    folder_moves: Sequence[Move] = ()
    new_folders: Collection[str] = ()
    emptied: Mapping[str, int] = {}
    """With their modes."""
    tag: str = ""
    """In the names of its staged files."""

    @property
    def moves(self) -> list[Move]:
        return renames(self.folder_moves, (Move(it.source, it.path) for it in self.files if it.before))

    @property
    def changed(self) -> list[str]:
        return sorted(file.path for file in self.files if not file.is_bookkeeping)

    def touches(self, places: Set[str]) -> bool:
        """Whether it changes anything in one of these places, or moves a folder above one."""
        own = (*self.skills, *(end for file in self.files for end in (file.path, file.source)))
        return any(not places.isdisjoint(paths.ancestors(it)) for it in own) or any(
            paths.is_within(place, end) for move in self.folder_moves for end in move for place in places
        )

    def staged(self, path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.join(folder, f".{name}.{self.tag}cskill-tmp")

    def to_json(self) -> dict[str, Any]:
        def name(path: str) -> str:
            return paths.relative(path, self.root)

        def content(old: Content) -> dict[str, Any]:
            return {"base64": b64encode(old.data).decode(), "mode": old.mode, "modified": old.modified}

        return {
            **{key: getattr(self, key) for key in ("command", "began", "root", "inode", "tag")},
            "files": [
                {
                    "path": name(file.path),
                    "source": name(file.source),
                    "before": file.before and content(file.before),
                    "after": file.after,
                    "bookkeeping": file.is_bookkeeping,
                    "carried": file.is_carried,
                }
                for file in self.files
            ],
            "skills": list(map(name, self.skills)),
            "folderMoves": [list(map(name, move)) for move in self.folder_moves],
            "newFolders": list(map(name, self.new_folders)),
            "emptied": {name(folder): mode for folder, mode in self.emptied.items()},
        }


def journal_from_json(document: dict[str, Any], root: str | None = None) -> Journal:
    """`root` is where that folder is now, if it has been renamed."""
    top: str = root or document["root"]

    def path(name: str) -> str:
        return os.path.normpath(os.path.join(top, name))

    def content(old: dict[str, Any]) -> Content:
        return Content(b64decode(old["base64"]), old["mode"], old["modified"])

    files = [
        JournalledFile(
            path(file["path"]),
            path(file["source"]),
            file["before"] and content(file["before"]),
            file["after"],
            file["bookkeeping"],
            file["carried"],
        )
        for file in document["files"]
    ]
    return Journal(
        document["command"],
        int(document["began"]),
        top,
        int(document["inode"]),
        files,
        list(map(path, document["skills"])),
        [Move(path(source), path(target)) for source, target in document["folderMoves"]],
        list(map(path, document["newFolders"])),
        {path(name): int(mode) for name, mode in document["emptied"].items()},
        document["tag"],
    )


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def is_listed(path: str) -> bool:
    """Under exactly this name: a move may change nothing but letter case, which some disks ignore."""
    return os.path.lexists(path) and os.path.basename(path) in os.listdir(os.path.dirname(path))
