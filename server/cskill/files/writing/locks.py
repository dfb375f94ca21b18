"""Keeps two cskill processes from changing the same thing at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from cskill.base.errors import UsageError


@contextmanager
def locked(state_folder: str, subject: str) -> Iterator[None]:
    """Waits for its turn. The system releases the lock of a process that is killed."""
    from filelock import FileLock

    folder = os.path.join(state_folder, "locks")
    lock = FileLock(os.path.join(folder, sha256(os.fsencode(os.path.normcase(subject))).hexdigest()[:24]))
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise unusable_state_folder(state_folder, error) from None
    try:
        yield
    finally:
        lock.release()


def unusable_state_folder(folder: str, error: OSError) -> UsageError:
    return UsageError(
        f"Cannot keep a journal in {folder}: {error.strerror}. "
        "Set CSKILL_STATE_DIR to a folder that you can write to."
    )
