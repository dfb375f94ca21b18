"""What a snapshot lays over the disk: unsaved texts, and files that count as gone. Paths are real."""

import itertools
import os

from cskill.base import paths
from cskill.files import disk
from cskill.files.disk import ALIAS, DIRECTORY, FILE, MISSING


class Overlay:
    def __init__(self) -> None:
        self.buffers: dict[str, bytes] = {}
        self._removed: dict[str, set[str]] = {}
        """By folder, the names."""
        self._below: dict[str, set[str]] = {}
        """For each folder above a buffer, the names in it that lead to one."""

    def put(self, path: str, data: bytes) -> None:
        self.buffers[path] = data
        self._removed.get(os.path.dirname(path), set()).discard(os.path.basename(path))
        for child, folder in itertools.pairwise(paths.ancestors(path)):
            self._below.setdefault(folder, set()).add(os.path.basename(child))

    def lift(self, path: str) -> None:
        if self.buffers.pop(path, None) is None:
            return
        for child, folder in itertools.pairwise(paths.ancestors(path)):
            if child in self._below or child in self.buffers:
                break
            self._below[folder].remove(os.path.basename(child))
            if not self._below[folder]:
                del self._below[folder]

    def remove(self, path: str) -> None:
        self.lift(path)
        self._removed.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))

    def type_at(self, path: str) -> str:
        if self._is_removed(path):
            return MISSING
        file_type = disk.type_at(path)
        if file_type[:1] == ALIAS and self._is_removed(file_type[1:]):
            file_type = MISSING
        return file_type or (FILE if path in self.buffers else DIRECTORY if path in self._below else MISSING)

    def amend(self, folder: str, listing: dict[str, str]) -> None:
        for name in self._removed.get(folder, ()):
            listing.pop(name, None)
        for name in self._below.get(folder, ()):
            if name not in listing:
                listing[name] = FILE if paths.join(folder, name) in self.buffers else DIRECTORY

    def _is_removed(self, path: str) -> bool:
        return bool(self._removed) and os.path.basename(path) in self._removed.get(os.path.dirname(path), ())
