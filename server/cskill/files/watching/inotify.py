"""Linux's inotify, one folder at a time.

watchfiles cannot add a folder to a running watch, fails as a whole at the user's limit, and does not
report a lost event. A workspace whose folders are found bit by bit needs all three.
"""

import ctypes
import errno
import os
import struct
from collections.abc import Iterator

from cskill.base import paths

_MODIFY, _ATTRIB, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0xC0, 0x100, 0x200
_CLOSED_AFTER_WRITING = 0x8
_OVERFLOW, _IGNORED, _ONLY_FOLDERS = 0x4000, 0x8000, 0x1000000
_NAMES_CHANGED = _MOVED | _CREATE | _DELETE
_EVENT = struct.Struct("iIII")


class Inotify:
    """Raises `OSError` where there is none to be had."""

    def __init__(self, *, sees_mapped_writes: bool = False) -> None:
        """A write through `mmap` sends no event until its file is closed."""
        self._mask = _MODIFY | _ATTRIB | _NAMES_CHANGED | _ONLY_FOLDERS
        self._mask |= _CLOSED_AFTER_WRITING if sees_mapped_writes else 0
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._handle: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._handle < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        self._watches: dict[str, int] = {}
        self._folders: dict[int, str] = {}

    def fileno(self) -> int:
        return self._handle

    def add(self, folder: str) -> bool:
        """False if the folder exists but cannot be watched, as when the user's watches are used up."""
        if folder in self._watches:
            return True
        watch = self._libc.inotify_add_watch(self._handle, os.fsencode(folder), self._mask)
        if watch < 0:
            return ctypes.get_errno() in (errno.ENOENT, errno.ENOTDIR)
        self._watches[folder] = watch
        self._folders[watch] = folder
        return True

    def remove_below(self, changed: set[str]) -> None:
        """A watch follows its folder when that moves, so the folders at a changed path are added anew."""
        tops = changed & self._watches.keys()
        prefixes = tuple(top.rstrip(os.sep) + os.sep for top in tops)
        stale = [folder for folder in self._watches if folder.startswith(prefixes)] if tops else []
        for folder in tops.union(stale):
            watch = self._watches.pop(folder)
            if self._folders.get(watch) == folder:
                del self._folders[watch]
                self._libc.inotify_rm_watch(self._handle, watch)

    def read(self) -> Iterator[tuple[str, bool]]:
        """Each changed path so far, and whether it came or went. Lost events show as a change of `/`."""
        while True:
            try:
                data = os.read(self._handle, 1 << 16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                watch, mask, _, length = _EVENT.unpack_from(data, offset)
                offset += _EVENT.size + length
                name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
                folder = self._folders.get(watch)
                if mask & _OVERFLOW:
                    yield os.sep, True
                elif folder and name:
                    yield paths.join(folder, name), bool(mask & _NAMES_CHANGED)
                elif folder and mask & _IGNORED:
                    yield folder, True

    def close(self) -> None:
        os.close(self._handle)
