"""Walks a folder tree, the nearest folders first. It follows no link to a folder."""

import os
from collections.abc import Callable, Iterator
from itertools import islice

from cskill.base import paths
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import NEVER_SEARCHED

FolderTest = Callable[[str], bool]


def is_never_searched(folder: str) -> bool:
    return os.path.basename(folder) in NEVER_SEARCHED


def subfolders(snapshot: Snapshot, folder: str, is_skipped: FolderTest = is_never_searched) -> list[str]:
    names = snapshot.names(folder)
    found = (paths.join(folder, name) for name in sorted(names) if names[name] == disk.DIRECTORY)
    return [path for path in found if not is_skipped(path)]


def folders_below(snapshot: Snapshot, top: str, is_skipped: FolderTest = is_never_searched) -> Iterator[str]:
    """`top` is the first of them."""
    folders = [top]
    for folder in folders:
        yield folder
        folders += subfolders(snapshot, folder, is_skipped)


def files_below(
    snapshot: Snapshot,
    top: str,
    most_folders: int | None = 50,
    is_skipped: FolderTest = is_never_searched,
    *,
    only_regular: bool = True,
) -> Iterator[str]:
    """The usual limit is enough for one skill."""
    for folder in islice(folders_below(snapshot, top, is_skipped), most_folders):
        for name, file_type in sorted(snapshot.names(folder).items()):
            if file_type == disk.FILE or (file_type != disk.DIRECTORY and not only_regular):
                yield paths.join(folder, name)
