"""A snapshot that follows the disk. It watches each path before it looks at it, so it misses nothing."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from cskill.files.reverse_index import ReverseIndex
from cskill.files.snapshot import CONTENT, LISTING, Snapshot
from cskill.files.watching.watcher import Method, Watcher


class Interrupted(BaseException):
    """Work on the snapshot gave way. What it had read is kept, so the next attempt gets further."""


class WatchedSnapshot(Snapshot):
    """`on_change` is called from another thread when it is time to call `catch_up`."""

    def __init__(self, on_change: Callable[[], None] | None = None, method: Method | None = None) -> None:
        self._has_changes = threading.Event()
        self._should_yield: Callable[[], bool] | None = None
        self.watcher = Watcher(on_change or self._has_changes.set, method)
        super().__init__()
        # Index each memo when it is made. Otherwise the first keystroke would have to index them all.
        self._reverse_index = ReverseIndex()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.watcher.close()

    def catch_up(self) -> bool:
        """Take in what has changed on disk. Returns whether anything may have."""
        changed = self.watcher.take()
        if changed:
            self.invalidate(changed)
        return bool(changed)

    def wait_for_changes(self) -> None:
        """Block until a derived value is out of date. For a snapshot with no `on_change`."""
        while True:
            # On Windows, only a wait with a time-out can be interrupted.
            if self._has_changes.wait(1):
                self._has_changes.clear()
                if self.invalidate(self.watcher.take()):
                    return

    @contextmanager
    def yielding(self, should_yield: Callable[[], bool]) -> Iterator[None]:
        """Within this, listing a further folder raises `Interrupted` once `should_yield()` holds."""
        self._should_yield = should_yield
        try:
            yield
        finally:
            self._should_yield = None

    def _look(self, letter: str, path: str) -> object:
        if letter == LISTING and self._should_yield and self._should_yield():
            raise Interrupted
        self.watcher.watch(path, listed=letter == LISTING)
        fact = super()._look(letter, path)
        if letter == CONTENT and path in self.stamps:
            self.stamps[path] = None  # Only the disk cache reads them, and they take memory.
        return fact
