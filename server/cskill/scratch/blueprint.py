"""What a scratch copy holds. All paths here are those of the real disk.

A copy repeats the whole way down from the root of the disk, so that whatever is found by looking upward,
such as `package.json` and `node_modules`, is found as it is in place.
"""

from typing import Literal, NamedTuple

from cskill.files import disk
from cskill.scratch.janitor import KEPT_PREFIX, PREFIX

MAX_FILES = 100_000
_BYTES_OF_ALL_COPIES = 4 << 30


class Needs(NamedTuple):
    project: str
    skills: tuple[str, ...]
    folders: tuple[str, ...]
    """What else is copied whole, such as the start folder. It need not exist."""
    modules: tuple[str, ...] = ()
    """Code that is loaded besides the skills."""
    new_code: tuple[tuple[str, str], ...] = ()
    """The path and the text of each module that will be written into the copy."""
    packages: tuple[str, ...] = ()
    """The folders of editable Python installs."""
    shared: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    home: str | None = None
    """The user's own home folder."""
    has_guard: bool = True
    """Whether the system refuses a write through a link. If not, no link may lead to the project."""
    is_alone: bool = False
    """Of the project it holds only the `skills` and the installed packages. The `folders` start empty."""


class Item(NamedTuple):
    kind: Literal["file", "folder", "inner link", "outer link"]
    """An inner link leads to the copy of its target, and an outer one to the target itself."""
    target: str = ""
    """For a file, the original, if that has another path."""
    size: int = 0
    is_needed: bool = True
    """False for what only lies beside the way to the project. It is left out if it cannot be linked."""
    data: bytes | None = None
    """What a file holds in place of the original's content."""


class Blueprint(NamedTuple):
    folders: dict[str, dict[str, Item]]
    """What each folder of the copy holds."""
    copied: list[str]
    """The outermost of what is copied, by each way that leads there."""
    whole: frozenset[str]
    """Those of `folders` that are copied to be changed, rather than only on the way to a copy."""
    notes: tuple[str, ...]
    aliases: dict[str, str]
    """The real path of each way to the project that the copy does not repeat."""
    writable: tuple[str, ...]
    read_only: frozenset[str]
    """What is copied only because no link may lead there. Changes in it are not tracked."""
    too_large: tuple[str, ...]
    """What is linked only for its size."""
    seen: dict[str, object]
    """What the disk said before anything was copied, by observation: names, links and files' stamps."""

    @property
    def affordable_copies(self) -> int:
        items = [item for folder in self.folders.values() for item in folder.values()]
        size = sum(item.size for item in items)
        return max(1, min(MAX_FILES // len(items), _BYTES_OF_ALL_COPIES // max(size, 1)))


def names_to_copy(folder: str, *, with_bytecode: bool = False) -> dict[str, str]:
    """What a copy takes of a folder."""
    found = disk.listing(folder)
    names = {} if isinstance(found, disk.Unreadable) else found
    left_out = (".git",) if with_bytecode else (".git", "__pycache__")
    return {
        name: file_type
        for name, file_type in names.items()
        if name not in left_out and not name.startswith((PREFIX, KEPT_PREFIX))
    }
