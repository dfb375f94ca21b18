"""Locks between cskill's processes and threads. The system releases that of a process that is killed."""

import os

from cskill.changes.model import ChangeRefused

_POLL_SECONDS = 0.05


class UnusableStateFolder(ChangeRefused):
    def __init__(self, folder: str, error: OSError) -> None:
        super().__init__(
            f"Cannot keep a journal in {folder}: {error.strerror}. "
            "Set CSKILL_STATE_DIR to a folder that you can write to."
        )


class Lock:
    def __init__(self, folder: str) -> None:
        from filelock import FileLock

        self._folder = folder
        self._lock = FileLock(os.path.join(folder, "lock"))

    def acquire(self, *, wait: bool = True) -> bool:
        from filelock import Timeout

        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            self._lock.acquire(blocking=wait, poll_interval=_POLL_SECONDS)
        except Timeout:
            return False
        except OSError as error:
            raise UnusableStateFolder(self._folder, error) from None
        return True

    async def acquire_in_turn(self) -> None:
        """Lets the event loop go on meanwhile, and can be cancelled."""
        import asyncio

        while not self.acquire(wait=False):
            await asyncio.sleep(_POLL_SECONDS)

    def release(self) -> None:
        self._lock.release()
