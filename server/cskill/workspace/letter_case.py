"""Disks that ignore letter case."""

import os

from cskill import paths
from cskill.workspace.snapshot import Snapshot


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


def _by_lower_case(snapshot: Snapshot, folder: str) -> dict[str, str]:
    """Kept, because thousands of skills may ask about the one folder that holds them."""
    return snapshot.memo(
        ("by lower case", folder),
        lambda: {name.lower(): name for name in sorted(snapshot.names(folder), reverse=True)},
    )
