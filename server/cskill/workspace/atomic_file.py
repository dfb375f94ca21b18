"""Replaces a file so that an interruption leaves either the old content or the new."""

import contextlib
import os
import shutil


def write_atomically(path: str, data: bytes) -> None:
    path = os.path.realpath(path)
    staged = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(staged, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, staged)
        os.replace(staged, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(staged)
