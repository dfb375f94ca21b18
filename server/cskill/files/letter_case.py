"""Disks that ignore letter case."""

import os

from cskill.base import paths
from cskill.files.snapshot import Snapshot


def ignores_case(snapshot: Snapshot, folder: str) -> bool:
    """Asks for a folder above this one in other letters; sibling skills then share the question."""
    for above in paths.ancestors(os.path.dirname(folder)):
        parent, name = os.path.split(above)
        if name != name.swapcase():
            other = name.swapcase()
            return snapshot.is_dir(paths.join(parent, other)) and other not in snapshot.names(parent)
    return False


def spelling_on_disk(snapshot: Snapshot, start: str, relative: str) -> str:
    """A `/`-separated path with each name in the letter case that its folder lists."""
    spelled = []
    for name in relative.split("/"):
        if name not in ("", os.curdir, os.pardir) and name not in snapshot.names(start):
            name = _by_lower_case(snapshot, start).get(name.lower(), name)
        spelled.append(name)
        start = os.path.normpath(os.path.join(start, name))
    return "/".join(spelled)


def as_on_disk(snapshot: Snapshot, path: str) -> str:
    """An absolute path that somebody typed, in the disk's letter case. Unlike a real path, it keeps links."""
    folder, name = os.path.split(path)
    if not name:
        return path.upper() if path[1:2] == ":" else path
    folder = as_on_disk(snapshot, folder)
    # A folder is listed only if it ignores case, or each change in it would outdate the cache.
    if all(snapshot.kind(paths.join(folder, spelt)) for spelt in (name.swapcase(), name)):
        name = spelling_on_disk(snapshot, folder, name) if name != name.swapcase() else name
    return paths.join(folder, name)


def _by_lower_case(snapshot: Snapshot, folder: str) -> dict[str, str]:
    """Kept, because thousands of skills may ask about the one folder that holds them."""
    return snapshot.memo(
        ("by lower case", folder),
        lambda: {name.lower(): name for name in sorted(snapshot.names(folder), reverse=True)},
    )
