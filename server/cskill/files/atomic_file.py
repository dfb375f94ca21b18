"""The one way that cskill replaces a file: the new content is staged beside it, and then put in place.

The file keeps its mode, owner, extended attributes and hard links.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from cskill.base import paths
from cskill.files.busy import when_free


class Content(NamedTuple):
    data: bytes
    mode: int | None = None
    """None keeps that of the file that is replaced."""
    modified: int | None = None


def read_content(path: str) -> Content | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        return Content(file.read(), stat.S_IMODE(status.st_mode), status.st_mtime_ns)


def read_data(path: str) -> bytes | None:
    content = read_content(path)
    return content.data if content else None


def write_atomically(path: str, data: bytes) -> None:
    """An interruption leaves either the old content or the new. A symlink is written through."""
    refuse_device(path)
    path = os.path.realpath(path)
    staged = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        stage(staged, Content(data), like=path)
        put_in_place(staged, path)
    finally:
        remove_if_present(staged)


def refuse_device(path: str) -> None:
    """What is written to a device is lost, and no error says so."""
    if paths.is_device(path):
        raise OSError(errno.EINVAL, "Windows reserves that name for a device", path)


def stage(staged: str, content: Content, *, like: str) -> None:
    """Writes the file that is to replace `like`. Errors name `like`, which is the file that users know."""
    try:
        remove_if_present(staged)  # So that no symlink is written through.
        with open(staged, "xb") as file:
            if os.path.isfile(like):
                _copy_metadata(like, staged)  # First, as the content may be private.
            file.write(content.data)
            file.flush()
            os.fsync(file.fileno())
        if content.mode is not None:
            os.chmod(staged, content.mode)
        if content.modified is not None:
            os.utime(staged, ns=(content.modified, content.modified))
    except OSError as error:
        error.filename = like
        raise


def put_in_place(staged: str, path: str) -> None:
    """A rename would part a file from its other names, or from an owner whom only root can set."""
    new, old = os.stat(staged), os.stat(path) if os.path.isfile(path) else None
    if old is None or (old.st_nlink == 1 and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid)):
        try:
            when_free(os.replace, staged, path)
            return
        except PermissionError as error:
            # Windows cannot rename onto a file that is open, but most readers let it be overwritten.
            if os.name != "nt" or old is None or not os.access(path, os.W_OK):
                error.filename = path
                raise
    with open(staged, "rb") as source, open(path, "r+b", buffering=0) as file:
        before = file.read()
        try:
            _overwrite(file.fileno(), source.read())
        except BaseException:
            _overwrite(file.fileno(), before)
            raise
    with suppress(PermissionError):  # Only a file's owner may set these.
        os.chmod(path, stat.S_IMODE(new.st_mode))
        os.utime(path, ns=(new.st_atime_ns, new.st_mtime_ns))
    remove_if_present(staged)  # Last: after a kill, the whole new content is still beside the file.


def is_torn(now: bytes, before: bytes, after: bytes) -> bool:
    """Whether `now` is what a kill leaves while a file is overwritten: a new start and an old end."""
    differences = (at for at, (one, other) in enumerate(zip(now, after, strict=False)) if one != other)
    written = next(differences, min(len(now), len(after)))
    return now[written:] == before[written:]


def remove_if_present(path: str) -> None:
    if not os.path.lexists(path):
        return
    if os.name == "nt" and not os.path.islink(path):
        os.chmod(path, stat.S_IWRITE)  # Windows deletes no file that is read-only.
    when_free(os.unlink, path)


def remove_empty_folders(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def mode_of(path: str) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def sync_folder(folder: str) -> None:
    """Makes renames outlast a power cut, where the system can: Windows cannot open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _copy_metadata(source: str, target: str) -> None:
    if hasattr(os, "chown"):
        status = os.stat(source)
        with suppress(OSError):  # `put_in_place` sees the difference, and keeps the old file.
            os.chown(target, status.st_uid, status.st_gid)
    shutil.copystat(source, target)
    os.utime(target)


def _overwrite(handle: int, data: bytes) -> None:
    written = os.lseek(handle, 0, os.SEEK_SET)
    while written < len(data):
        written += os.write(handle, data[written:])
    os.ftruncate(handle, written)
    os.fsync(handle)
