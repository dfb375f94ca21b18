"""The few questions that a check asks of the real disk. None of them raises, blocks or writes."""

import os
import stat
import sys
from typing import NamedTuple

FILE, DIRECTORY, LINK, OTHER, MISSING = "f", "d", "l", "o", ""
ALIAS = "a"
"""On Windows: a name that the disk spells another way, in other letter case or without a `~1`."""
MAX_READ = 32 * 1024 * 1024
"""No setting lets a check read a larger file."""

Stamp = tuple[int, int, int, int] | None
"""Modification time, change time, size and inode."""

_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Unreadable(NamedTuple):
    reason: str
    size: int | None = None
    """Set where the file is readable but too large."""


NOT_REGULAR = Unreadable("it is not a regular file")


def type_at(path: str) -> str:
    """The type of what is at the path; `LINK` is followed by the target, and `ALIAS` by the real path."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode) or _is_junction(status):
            return LINK + _without_prefix(os.readlink(path))
        if os.name == "nt" and not stat.S_ISCHR(status.st_mode):
            real = os.path.realpath(path)
            if real != path:
                return ALIAS + real
    except (OSError, ValueError):
        return MISSING
    return FILE if stat.S_ISREG(status.st_mode) else DIRECTORY if stat.S_ISDIR(status.st_mode) else OTHER


def real_root(root: str) -> str:
    """A drive may be spelt in either letter case, and may stand for a folder or a network share."""
    return os.path.realpath(root) if os.name == "nt" else root


def listing(folder: str) -> dict[str, str] | Unreadable:
    try:
        with os.scandir(folder) as entries:
            return {sys.intern(item.name): _type_of(item) for item in entries}
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    except OSError as error:
        return _unreadable(error)


def read(path: str) -> tuple[bytes | Unreadable, Stamp]:
    try:
        handle = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(handle)
            if not stat.S_ISREG(status.st_mode):
                return NOT_REGULAR, None
            if status.st_size > MAX_READ:
                return Unreadable("it is too large to read", status.st_size), _stamp(status)
            chunks = [os.read(handle, status.st_size + 1)]
            while len(chunks[0]) != status.st_size and chunks[-1]:
                chunks.append(os.read(handle, 1 << 20))
            return b"".join(chunks), _stamp(status)
        finally:
            os.close(handle)
    except OSError as error:
        return _unreadable(error), None


def stamp(path: str) -> Stamp:
    try:
        return _stamp(os.stat(path))
    except OSError:
        return None


def is_settled(found: Stamp, by_ns: int) -> bool:
    """Whether any change after that time must show in the stamp, however coarse the disk's clock."""
    # Windows has no change time, so there a rewrite can keep every field.
    if found is None or os.name == "nt":
        return False
    is_coarse = found[1] % 1_000_000_000 == 0
    return max(found[:2]) < by_ns - (2_500_000_000 if is_coarse else 100_000_000)


def modified(path: str) -> int | None:
    found = stamp(path)
    return found[0] if found else None


def is_executable(path: str) -> bool | None:
    try:
        return None if os.name == "nt" else bool(os.stat(path).st_mode & 0o111)
    except (OSError, ValueError):
        return None


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _type_of(item: os.DirEntry[str]) -> str:
    if item.is_file(follow_symlinks=False):
        return FILE
    if item.is_dir(follow_symlinks=False):
        return LINK if os.name == "nt" and _is_junction(item.stat(follow_symlinks=False)) else DIRECTORY
    return LINK if item.is_symlink() else OTHER


def _without_prefix(target: str) -> str:
    """Windows gives a link's target in its form for long paths."""
    if target.startswith("\\\\?\\UNC\\"):
        return "\\\\" + target[8:]
    return target.removeprefix("\\\\?\\")


def _is_junction(status: os.stat_result) -> bool:
    """npm links packages with junctions on Windows."""
    return os.name == "nt" and getattr(status, "st_reparse_tag", 0) == 0xA0000003


def _unreadable(error: OSError) -> Unreadable:
    return Unreadable((error.strerror or str(error)).lower())
