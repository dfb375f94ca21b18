"""The files of the cache. Any trouble with one (missing, damaged, foreign, read-only) only costs time."""

import marshal
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import cskill

FORMAT = 2
_PREFIX = "check-"
_UNUSED_SECONDS = 30 * 24 * 3600
_VARIABLES = (
    *("HOME", "XDG_CONFIG_HOME", "NODE_PATH", "PLOINKY_AGENTLIB_DIR", "PRE_COMMIT"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PATH", "PYENV_VERSION", "PYTHONPATH", "PYTHONUSERBASE", "APPDATA"),
)
"""All that a check reads of the environment."""


class CacheFile:
    def __init__(self, folder: str, subject: object, identity: object) -> None:
        """Each `subject` has a file. What was written under another `identity` reads as nothing."""
        self._user = os.getuid() if hasattr(os, "getuid") else 0
        self._path = os.path.join(folder, f"{_PREFIX}{zlib.crc32(ascii((self._user, subject)).encode()):08x}")
        self._identity = ascii((FORMAT, subject, identity))

    def read(self) -> Any:
        with suppress(OSError, ValueError, TypeError, EOFError):
            if os.path.isfile(self._path) and os.stat(self._path).st_uid == self._user:
                with open(self._path, "rb") as file:
                    checksum, payload = file.read(4), file.read()
                if zlib.crc32(payload).to_bytes(4) == checksum:
                    identity, content = marshal.loads(payload)
                    return content if identity == self._identity else None
        return None

    def write(self, content: Any) -> None:
        payload = marshal.dumps((self._identity, content))
        staged = f"{self._path}.{os.getpid()}"
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            if not os.path.exists(self._path):
                self._prune()
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            with open(os.open(staged, flags, 0o600), "wb") as file:
                file.write(zlib.crc32(payload).to_bytes(4) + payload)
            os.replace(staged, self._path)
        with suppress(OSError):
            os.unlink(staged)

    def _prune(self) -> None:
        for file in os.scandir(os.path.dirname(self._path)):
            with suppress(OSError):
                if file.name.startswith(_PREFIX) and file.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    os.unlink(file.path)


def code_identity() -> object:
    """Changes with cskill's version, with its code in a checkout, and with the Python around it."""
    stamps = sorted(_source_stamps(os.path.dirname(cskill.__file__)))
    surroundings = (sys.version, sys.path, [os.environ.get(name) for name in _VARIABLES])
    return cskill.__version__, surroundings, zlib.crc32(ascii(stamps).encode())


def _source_stamps(folder: str) -> Iterator[tuple[str, int]]:
    for item in os.scandir(folder):
        if item.is_file():
            yield item.path, item.stat().st_mtime_ns
        elif item.name != "__pycache__":
            yield from _source_stamps(item.path)
