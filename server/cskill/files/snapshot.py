"""A consistent view of the disk under unsaved buffers, which remembers who looked at what.

Every question about a file is an *observation*: a letter and a real path. `memo` records the
observations behind each derived value. That one record decides both what a change invalidates in a
live session and whether a result in the disk cache still holds.
"""

import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeVar, cast

from cskill.base import paths
from cskill.base.text import LineIndex, decode
from cskill.files import disk
from cskill.files.disk import ALIAS, DIRECTORY, FILE, LINK, MISSING, Unreadable
from cskill.files.overlay import Overlay
from cskill.files.reverse_index import Basis, Bundle, ReverseIndex, unbundled

TYPE, LISTING, CONTENT, MODIFIED, EXECUTABLE = "E", "L", "C", "M", "X"
_LETTERS = (TYPE, LISTING, CONTENT, MODIFIED, EXECUTABLE)
_MAX_LINKS = 40
_MOST_UNBUNDLED = 200

T = TypeVar("T")
Observations = tuple[str, ...]
_Walk = tuple[str, str, Observations]
"""A path's real path and type, and the observations that lead there."""
FileKind = Literal["file", "dir", "other"]
_KINDS: dict[str, FileKind] = {FILE: "file", DIRECTORY: "dir", disk.OTHER: "other"}
_made: ContextVar["list[Snapshot] | None"] = ContextVar("made", default=None)


@contextmanager
def snapshots_made() -> Iterator["list[Snapshot]"]:
    """Gathers those of this task, and of the tasks and threads that it starts."""
    made: list[Snapshot] = []
    token = _made.set(made)
    try:
        yield made
    finally:
        _made.reset(token)


class Snapshot:
    """Reads each thing once and keeps the answer until `invalidate`. For one thread at a time."""

    def __init__(self, buffers: Mapping[str, str] | None = None) -> None:
        self._facts: dict[str, Any] = {}
        self._walks: dict[str, _Walk] = {}
        self._overlay = Overlay()
        self._memos: dict[Hashable, tuple[Any, Basis]] = {}
        self._passing: set[Hashable] = set()
        """The keys of the memos that `trim` drops."""
        self._trimmed: dict[str, int] = {}
        """A hash of each content that `trim` dropped, as lasting memos may rest on it."""
        self._reverse_index: ReverseIndex | None = None
        self._seen: set[str | Bundle] | None = None
        self.created_ns = time.time_ns()
        self.stamps: dict[str, disk.Stamp] = {}
        """The metadata that each file had when it was read."""
        if (made := _made.get()) is not None:
            made.append(self)
        for path, text in (buffers or {}).items():
            self.set_buffer(path, text)

    @property
    def facts(self) -> Mapping[str, object]:
        """Each observation so far, with its answer."""
        return self._facts

    def kind(self, path: str) -> FileKind | None:
        """What is at the path once symlinks are followed; None if nothing is."""
        return _KINDS.get(self._follow(path)[1])

    def is_file(self, path: str) -> bool:
        return self._follow(path)[1] == FILE

    def is_dir(self, path: str) -> bool:
        return self._follow(path)[1] == DIRECTORY

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return bool(name) and self.observe(TYPE + paths.join(self.real(folder), name))[:1] == LINK

    def real(self, path: str) -> str:
        """As `os.path.realpath`: with its links resolved and, on Windows, spelt as the disk spells it."""
        return self._follow(path)[0]

    def names(self, folder: str) -> Mapping[str, str]:
        """Each name in a folder with its `disk` type, links not followed. Empty if it cannot be listed."""
        listing: Mapping[str, str] | Unreadable = self.observe(LISTING + self.real(folder))
        return {} if isinstance(listing, Unreadable) else listing

    def listing_error(self, folder: str) -> Unreadable | None:
        listing = self.observe(LISTING + self.real(folder))
        return listing if isinstance(listing, Unreadable) else None

    def read(self, path: str) -> bytes | Unreadable:
        real, file_type = self._follow(path)
        if file_type != FILE:
            return disk.NOT_REGULAR if file_type else Unreadable("it does not exist")
        data: bytes | Unreadable = self.observe(CONTENT + real)
        return data

    def text(self, path: str) -> str | None:
        """The file as the runtime decodes it; None if it cannot be read."""
        data = self.read(path)
        return decode(data) if isinstance(data, bytes) else None

    def lines(self, path: str) -> LineIndex:
        return self.memo(("lines", path), lambda: LineIndex(self.text(path) or ""))

    def modified(self, path: str) -> int | None:
        """When the file on disk was last written, in nanoseconds."""
        return cast(int | None, self.observe(MODIFIED + self.real(path)))

    def is_executable(self, path: str) -> bool | None:
        """Whether the file on disk has an execute bit. None if it is not there, and on Windows."""
        return cast(bool | None, self.observe(EXECUTABLE + self.real(path)))

    def find_upward(self, folder: str, name: str) -> str | None:
        """The nearest file of this name in or above a folder."""
        path, parent = paths.join(folder, name), os.path.dirname(folder)
        if self.is_file(path):
            return path
        if parent == folder:
            return None
        return self.memo(("upward", parent, name), lambda: self.find_upward(parent, name))

    def has_buffer(self, path: str) -> bool:
        return self.real(path) in self._overlay.buffers

    def memo(self, key: Hashable, compute: Callable[[], T], *, is_lasting: bool = False) -> T:
        """`compute()`, kept until something that it looked at changes. See also `trim`."""
        known: tuple[T, Basis] | None = self._memos.get(key)
        if known is None:
            known = self._memos[key] = self._trace(compute)
            if not is_lasting:
                self._passing.add(key)
            if self._reverse_index is not None:
                self._reverse_index.add(key, known[1])
        if self._seen is not None:
            self._seen.update(known[1])
        return known[0]

    def version(self, key: Hashable) -> object:
        """The same object for as long as a memo holds; None if it is not, or no longer, there."""
        return self._memos.get(key)

    def observations(self, key: Hashable) -> set[str]:
        """What a memo was derived from."""
        return set(unbundled(self._memos[key][1]))

    def replace(self, key: Hashable, equal: object) -> None:
        """Swap a memo's value for an equal one, so that callers can compare by identity."""
        self._memos[key] = equal, self._memos[key][1]

    def traced(self, compute: Callable[[], T]) -> tuple[T, set[str]]:
        """`compute()` and its observations, which are not charged to the caller."""
        value, basis = self._trace(compute)
        return value, set(unbundled(basis))

    def _trace(self, compute: Callable[[], T]) -> tuple[T, Basis]:
        seen: set[str | Bundle] = set()
        outer, self._seen = self._seen, seen
        try:
            return compute(), (Bundle(tuple(seen)),) if len(seen) > _MOST_UNBUNDLED else tuple(seen)
        finally:
            self._seen = outer

    def observe(self, observation: str) -> Any:
        if self._seen is not None:
            self._seen.add(observation)
        try:
            return self._facts[observation]
        except KeyError:
            fact = self._facts[observation] = self._look(observation[0], observation[1:])
            return fact

    def set_buffer(self, path: str, text: str | bytes | None) -> set[Hashable]:
        """Lay unsaved text over a file, which need not exist; None lifts it. Returns the memos dropped."""
        real = self.real(path)
        if text is None:
            self._overlay.lift(real)
            return self.invalidate([real])
        self._overlay.put(real, text.encode("utf-8", "replace") if isinstance(text, str) else text)
        if self._facts.get(TYPE + real) == FILE:
            return self._refresh([CONTENT + real])
        return self._refresh_file(real)

    def remove(self, path: str) -> None:
        """Treat a regular file as if it were gone."""
        real = self.real(path)
        self._overlay.remove(real)
        self._refresh_file(real)
        if os.name == "nt":
            alias = ALIAS + real
            self._refresh([key for key, fact in self._facts.items() if key[0] == TYPE and fact == alias])

    def invalidate(self, changed: Iterable[str]) -> set[Hashable]:
        """Look again at these paths and all below them. Returns the keys of the memos that were dropped."""
        roots: set[str] = set()
        for path in changed:
            folder, name = os.path.split(path)
            roots.update((paths.join(self.real(folder), name), self.real(path)))
        # An event may name a file only, though its folders came or went with it.
        above = {folder for root in roots for folder in paths.ancestors(root)}
        suspects = [letter + path for path in above for letter in _LETTERS]
        prefixes = tuple(
            root.rstrip(os.sep) + os.sep
            for root in roots
            if self._facts.get(TYPE + root) != FILE or not os.path.isfile(root)
        )
        if len(prefixes) > 64:
            return self._refresh([*self._facts, *self._trimmed])
        if prefixes:
            suspects += (
                key for it in (self._facts, self._trimmed) for key in it if key.startswith(prefixes, 1)
            )
        return self._refresh(suspects)

    def _refresh_file(self, path: str) -> set[Hashable]:
        """After the overlay has changed. The folders above the first one that stays are as they were."""
        suspects: list[str] = []
        for above in paths.ancestors(path):
            suspects += (letter + above for letter in _LETTERS)
            if above != path and self._facts.get(TYPE + above) == DIRECTORY == self._overlay.type_at(above):
                break
        return self._refresh(suspects)

    def _forget(self, keys: Iterable[Hashable]) -> None:
        for key in keys:
            _, basis = self._memos.pop(key, (None, ()))
            self._passing.discard(key)
            if self._reverse_index is not None:
                self._reverse_index.remove(key, basis)

    def trim(self, most: int) -> None:
        """If there are more memos than that, beside the lasting ones, drop them and all files' contents."""
        if len(self._passing) <= most:
            return
        self._forget(list(self._passing))
        for path in self.stamps:
            if (data := self._facts.pop(key := CONTENT + path, None)) is not None:
                self._trimmed.setdefault(key, hash(data))
        self.stamps.clear()

    def forget_all(self) -> None:
        """Drop every derived value and file's content, to free memory or after a change of settings."""
        self._memos.clear()
        self._passing.clear()
        self._trimmed.clear()
        self._reverse_index = self._reverse_index and ReverseIndex()
        # In place: a copy would touch every fact, and a forked worker would pay for each page.
        for path in (*self.stamps, *self._overlay.buffers):
            self._facts.pop(CONTENT + path, None)
        self.stamps.clear()

    def _refresh(self, suspects: Iterable[str]) -> set[Hashable]:
        """Repeat observations, and drop what was derived from those that now differ."""
        suspects = set(suspects)
        before = {key: self._facts.pop(key) for key in suspects if key in self._facts}
        # Listings go first, because types are answered from them.
        order = sorted(before, key=lambda key: key[0] != LISTING)
        differing = [key for key in order if self.observe(key) != before[key]]
        hashes = {key: self._trimmed.pop(key) for key in suspects if key in self._trimmed}
        differing += [key for key in hashes if hash(self.observe(key)) != hashes[key]]
        if any(key[0] == TYPE for key in differing):
            self._walks.clear()
        if self._reverse_index is None:
            if not self._memos:
                return set()
            self._reverse_index = ReverseIndex()
            for reader, (_, basis) in self._memos.items():
                self._reverse_index.add(reader, basis)
        dropped = self._reverse_index.of(differing)
        self._forget(dropped)
        return dropped

    def _look(self, letter: str, path: str) -> object:
        if letter == TYPE:
            return self._look_at_type(path)
        if letter == LISTING:
            return self._look_at_listing(path)
        if letter == MODIFIED:
            return disk.modified(path)
        if letter == EXECUTABLE:
            return disk.is_executable(path)
        if path in self._overlay.buffers:
            self.stamps.pop(path, None)
            return self._overlay.buffers[path]
        data, self.stamps[path] = disk.read(path)
        return data

    def _look_at_type(self, path: str) -> str:
        folder, _, name = path.rpartition(os.sep)
        listing = self._facts.get(LISTING + folder)
        if isinstance(listing, dict):
            file_type: str = listing.get(name, MISSING)
            if file_type != LINK and (file_type or _is_surely_absent(name, listing)):
                return file_type
        return self._overlay.type_at(path)

    def _look_at_listing(self, folder: str) -> dict[str, str] | Unreadable:
        listing = disk.listing(folder)
        if not isinstance(listing, Unreadable):
            self._overlay.amend(folder, listing)
        return listing

    def _follow(self, path: str) -> tuple[str, str]:
        real, file_type, observations = self._walks.get(path) or self._walk(path, _MAX_LINKS)
        if self._seen is not None:
            self._seen.update(observations)
        return real, file_type

    def _walk(self, path: str, links_left: int) -> _Walk:
        folder, _, name = path.rpartition(os.sep)
        if name and (above := self._walks.get(folder)):
            walk = self._step(above, name, links_left)
            self._walks[walk[0] if walk[0] == path else path] = (
                walk  # Reuse the equal string as the key, which saves memory in a large workspace.
            )
            return walk
        pending = []
        while path not in self._walks:
            folder, name = os.path.split(path)
            if not name:
                self._walks[path] = (disk.real_root(path), DIRECTORY, ())
                break
            pending.append((path, name))
            path = folder
        walk = self._walks[path]
        for path, name in reversed(pending):
            walk = self._walks[path] = self._step(walk, name, links_left)
        return walk

    def _step(self, walk: _Walk, name: str, links_left: int) -> _Walk:
        folder, folder_type, observations = walk
        real = paths.join(folder, name)
        if folder_type != DIRECTORY:
            return real, MISSING, observations
        observations = (*observations, TYPE + real)
        file_type = self.observe(observations[-1])
        if file_type[:1] not in (LINK, ALIAS):
            return real, file_type, observations
        if not links_left:
            return real, MISSING, observations
        target = os.path.normpath(os.path.join(folder, file_type[1:]))
        real, file_type, beyond = self._walk(target, links_left - 1)
        return real, file_type, (*observations, *beyond)


def _is_surely_absent(name: str, listing: Mapping[str, str]) -> bool:
    """Some disks ignore letter case or accents, so there a name can exist under another spelling."""
    return (
        len(listing) < 20
        and name.isascii()
        and "~" not in name
        and name.lower() not in "/".join(listing).lower()
    )
