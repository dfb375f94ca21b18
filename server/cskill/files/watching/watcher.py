"""Tells when particular paths change, by the system's events where it can and by polling elsewhere.

Linux watches just the folders that hold these paths, as a recursive watch would spend the user's
inotify limit on `node_modules`. macOS and Windows watch whole roots, which costs them nothing.
"""

import contextlib
import os
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Literal

from cskill.base import paths
from cskill.files.watching.inotify import Inotify

Method = Literal["inotify", "roots", "poll"]

_QUIET = 0.015
"""Seconds without an event after which a burst, such as a save, counts as over."""
_LONGEST_BURST = 0.3
_POLL_INTERVAL = 0.5
_POLL_SHARE = 0.02
"""The most of one core that polling may take."""
_TIMESTAMP_GRAIN = 2_000_000_000


def default_method() -> Method:
    """`CSKILL_WATCH=poll` is for network and container mounts, which send no events."""
    if os.environ.get("CSKILL_WATCH", "").strip().lower() == "poll":
        return "poll"
    return "inotify" if sys.platform == "linux" else "roots"


class Watcher:
    """`on_change` is called from another thread when `take` has something to give."""

    def __init__(self, on_change: Callable[[], None], method: Method | None = None) -> None:
        self._on_change = on_change
        self._method = method or default_method()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._paths = {os.sep}
        self._listed: set[str] = set()
        self._changed: set[str] = set()
        self._roots: set[str] = set()
        self._polled: dict[str, object] = {}
        self._is_polling = False
        self._inotify: Inotify | None = None
        if self._method == "inotify":
            with contextlib.suppress(OSError):
                self._inotify = Inotify()
                self._wake_reader, self._wake_writer = os.pipe()
                self._start(self._follow_inotify, self._inotify)

    def cover(self, roots: Iterable[str]) -> None:
        """Name the real folders in which most watched paths will lie."""
        for root in roots if self._method == "roots" else ():
            if not self._is_covered(root):
                started = threading.Event()
                self._start(self._follow_root, root, started)
                started.wait()

    def watch(self, path: str, *, listed: bool = False) -> None:
        """Call this before looking at a real path (`listed`: at the names in it), and after each change."""
        with self._lock:
            self._paths.add(path)
            if listed and path not in self._listed:
                self._listed.add(path)
                self._polled.pop(path, None)
            folder = path if listed else os.path.dirname(path)
            if self._inotify.add(folder) if self._inotify else self._is_covered(folder):
                return
            if not self._is_polling:
                self._is_polling = True
                self._start(self._poll)
            state = self._state(path)
            if self._polled.setdefault(path, state) != state:
                self._polled[path] = "changed"  # An earlier look at it is out of date.

    def take(self) -> set[str]:
        """The paths at or below which something may have changed since the last call."""
        with self._lock:
            if self._inotify:
                self._record(self._inotify.read())
                self._inotify.remove_below(self._changed)
            changed, self._changed = self._changed, set()
        return changed

    def close(self) -> None:
        self._closed.set()
        if self._inotify:
            os.close(self._wake_writer)
        for thread in self._threads:
            thread.join()
        if self._inotify:
            os.close(self._wake_reader)
            self._inotify.close()

    def _start(self, target: Callable[..., None], *arguments: object) -> None:
        self._threads.append(threading.Thread(target=target, args=arguments, name="watcher", daemon=True))
        self._threads[-1].start()

    def _is_covered(self, folder: str) -> bool:
        return any(paths.is_within(folder, root) for root in tuple(self._roots))

    def _record(self, events: Iterable[tuple[str, bool]]) -> None:
        for path, came_or_went in events:
            if path in self._paths or (came_or_went and os.path.dirname(path) in self._listed):
                self._changed.add(path)

    def _follow_inotify(self, inotify: Inotify) -> None:
        poller = select.poll()
        poller.register(inotify, select.POLLIN)
        poller.register(self._wake_reader, select.POLLIN)
        while poller.poll() and not self._closed.is_set():
            deadline = time.monotonic() + _LONGEST_BURST
            while not self._closed.wait(_QUIET):
                with self._lock:
                    self._record(inotify.read())
                if time.monotonic() > deadline or not poller.poll(_QUIET * 1000):
                    break
            if self._changed:
                self._on_change()

    def _follow_root(self, root: str, started: threading.Event) -> None:
        # On some systems watchfiles has no binary that loads, and what it then raises varies.
        with contextlib.suppress(Exception):
            self._watch_root(root, started)
        # The watch is lost or was never had. Looking again brings each path here, to be polled.
        with self._lock:
            self._roots.discard(root)
            self._changed.add(root)
        started.set()
        if not self._closed.is_set():
            self._on_change()

    def _watch_root(self, root: str, started: threading.Event) -> None:
        from watchfiles import Change, watch

        batches = watch(
            root,
            watch_filter=None,
            debounce=int(_LONGEST_BURST * 1000),
            stop_event=self._closed,
            rust_timeout=50,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with contextlib.closing(batches):
            for batch in batches:
                self._roots.add(root)
                started.set()
                if any(path == root and change == Change.deleted for change, path in batch):
                    break
                with self._lock:
                    self._record((path, change != Change.modified) for change, path in batch)
                if batch and self._changed:
                    self._on_change()

    def _poll(self) -> None:
        interval = _POLL_INTERVAL
        while not self._closed.wait(interval):
            began = time.thread_time()
            with self._lock:
                known = list(self._polled.items())
            differing = {path: now for path, before in known if (now := self._state(path)) != before}
            with self._lock:
                self._polled.update(differing)
                self._changed.update(differing)
            if differing:
                self._on_change()
            interval = max(_POLL_INTERVAL, (time.thread_time() - began) / _POLL_SHARE)

    def _state(self, path: str) -> object:
        try:
            status = os.lstat(path)
        except (OSError, ValueError):
            return None
        if stat.S_ISDIR(status.st_mode) and path not in self._listed:
            return status.st_mode, status.st_ino
        # A second write within the grain of the disk's clock would not show, so look again after it.
        is_recent = abs(time.time_ns() - status.st_mtime_ns) < _TIMESTAMP_GRAIN
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, is_recent
