"""A change to files, as a plain value. All paths are real."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Move
from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.patches import file_diff

Command = Literal[
    "check --fix",
    "migrate",
    "generate",
    "generate --accept",
    "spec",
    "test --update",
    "run --save",
    "draft",
    "new",
    "guide",
    "undo",
]
GENERATIONS: tuple[Command, ...] = ("generate", "spec")
IGNORE_FILE = lazy_pattern(r"\.\w+ignore")
"""Those of git, and of npm, Docker and the others that follow its syntax."""


class ChangeRefused(UsageError):
    """The change was not made."""


class FileChange(NamedTuple):
    """With the same content before and after, it only requires that nobody else has changed the file."""

    path: str
    before: bytes | None
    after: bytes | None
    """None, in either, for no file."""
    moved_from: str | None = None
    mode: int | None = None
    modified: int | None = None
    """By default, the file keeps its mode and gets the present time."""
    is_bookkeeping: bool = False
    """A file that cskill keeps for itself. It is not reported, and never stands in the way of an undo."""

    @property
    def source(self) -> str:
        return self.moved_from or self.path

    @property
    def is_move(self) -> bool:
        return self.source != self.path and None not in (self.before, self.after)

    @property
    def has_effect(self) -> bool:
        return self.before != self.after or self.is_move

    def diff(self, folder: str) -> str:
        """With paths from `folder`."""
        folder = os.path.realpath(folder)
        name = paths.relative(self.source if self.after is None else self.path, folder)
        old_name = paths.relative(self.source, folder) if self.is_move else None
        return file_diff(self.before, self.after, name, old_name)


class ChangeSet(NamedTuple):
    """What is written together or not at all."""

    command: Command
    files: Sequence[FileChange]
    skills: Collection[str] = ()
    """The folders of the skills that it is for. They must still be there when it is written."""
    folder_moves: Sequence[Move] = ()
    """Folders that are renamed, and so keep all that they are. `files` lists what they hold."""
    new_folders: Mapping[str, int] = {}
    """Folders to make, with their modes. Those that the files need are made anyway."""
    emptied: Collection[str] = ()
    """Folders to remove afterwards, if they hold nothing."""
    began: int | None = None
    """When the command began, if it writes several times. An undo takes those writes back together."""

    @property
    def changed(self) -> list[str]:
        return sorted(file.path for file in self.files if file.has_effect and not file.is_bookkeeping)

    def diff(self, cwd: str) -> str:
        """A patch for `git apply`, which reads the paths of a move from the top of the repository."""
        top = next((it for it in paths.ancestors(cwd) if os.path.exists(paths.join(it, ".git"))), cwd)
        # Moves go last: git would take a plain diff after one for a part of it.
        in_order = sorted(self.files, key=lambda file: file.is_move)
        return "".join(file.diff(top if file.is_move else cwd) for file in in_order)


def after_moves(path: str, moves: Iterable[Move]) -> str:
    for source, target in moves:
        if paths.is_within(path, source):
            return target + path[len(source) :]
    return path


def renames(folder_moves: Sequence[Move], file_moves: Iterable[Move]) -> list[Move]:
    """In the order of making them: the folders, and then the files that are still not in their place."""
    left = (Move(after_moves(source, folder_moves), target) for source, target in file_moves)
    return [*folder_moves, *(move for move in left if move.source != move.target)]


def reversed_moves(moves: Iterable[Move]) -> list[Move]:
    return [Move(target, source) for source, target in moves]


def folders_left(moves: Iterable[Move]) -> set[str]:
    """The folders that these moves lead out of."""
    return {
        folder
        for source, target in moves
        for folder in paths.ancestors(os.path.dirname(source))
        if not paths.is_within(target, folder)
    }
