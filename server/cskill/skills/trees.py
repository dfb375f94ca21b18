"""Lists the files of a folder and of those below it."""

from collections.abc import Collection, Iterator
from itertools import islice

from cskill.base import paths
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import NEVER_SEARCHED


def files_below(
    snapshot: Snapshot,
    top: str,
    most_folders: int = 50,
    skipped: Collection[str] = NEVER_SEARCHED,
    *,
    only_regular: bool = True,
) -> Iterator[str]:
    """The nearest first. It follows no link to a folder. The usual limit is enough for one skill."""
    folders = [top]
    for folder in islice(folders, most_folders):
        for name, file_type in sorted(snapshot.names(folder).items()):
            if file_type == disk.DIRECTORY:
                folders += [] if name in skipped else [paths.join(folder, name)]
            elif file_type == disk.FILE or not only_regular:
                yield paths.join(folder, name)
