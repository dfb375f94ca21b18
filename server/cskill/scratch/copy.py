"""One scratch copy, which can be brought back to how it began. Its methods take and give real paths."""

import contextlib
import os
import shutil
import stat
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping

from cskill.base import paths
from cskill.files import disk
from cskill.files.atomic_file import refuse_device
from cskill.files.busy import when_free
from cskill.files.snapshot import Snapshot
from cskill.files.watching.inotify import Inotify
from cskill.scratch.blueprint import Blueprint, Item
from cskill.scratch.filling import copy_file, copy_unlinkable, link
from cskill.scratch.janitor import remove
from cskill.scratch.own_folders import is_throwaway, path_meant
from cskill.scratch.places import Places
from cskill.settings.dotenv import is_dotenv

_WORTH_WATCHING = 300
"""With fewer files than this, looking at each is as quick as being told which changed."""

_Stamp = tuple[int, ...] | None


class ScratchCopy:
    def __init__(self, base: str, blueprint: Blueprint, *, abandoned: threading.Event) -> None:
        self.blueprint = blueprint
        self.places = Places(base, blueprint.copied, blueprint.aliases)
        self.snapshot = Snapshot()
        """Of the copy's own paths. It is kept in step, so that each run need not read the library again."""
        self._abandoned = abandoned
        self._stamps: dict[str, _Stamp] = {}
        self._tops = [folder for folder in blueprint.folders if folder == os.path.dirname(folder)]
        self._tracked = {
            folder for folder in blueprint.folders if blueprint.read_only.isdisjoint(paths.ancestors(folder))
        }
        self._suspects: dict[str, bool] = {}
        self._copied_links: dict[str, Item] = {}
        """The folders that stand for links which could not be made. Changes in them are not tracked."""
        self._inotify: Inotify | None = None
        is_large = sum(map(len, blueprint.folders.values())) > _WORTH_WATCHING
        if sys.platform == "linux" and is_large:
            with contextlib.suppress(OSError):
                self._inotify = Inotify(sees_mapped_writes=True)
        self._remake(self._tops)

    @property
    def read_only(self) -> list[str]:
        """What lies in the copy only because it could not be linked."""
        unlinked = [path for path, item in self._copied_links.items() if item.kind == "outer link"]
        return sorted(self.blueprint.read_only | (set(unlinked) - set(self.blueprint.writable)))

    def restore(self) -> None:
        changed = self.changed()
        inner = (path for path, item in self._copied_links.items() if item.kind == "inner link")
        changed += [path for path in inner if set(changed).isdisjoint(paths.ancestors(path))]
        self._remake(changed)
        self.snapshot.invalidate(map(self.places.inside, changed))

    def changed(self) -> list[str]:
        """The outermost paths at which the copy is not as it began."""
        suspects = dict.fromkeys(self._tops, False)
        if self._inotify:
            for path, came_or_went in self._inotify.read():
                path = self.places.text_out(path)
                self._suspects[path] = came_or_went or self._suspects.get(path, False)
            suspects = self._suspects
        changed: dict[str, None] = {}
        for suspect in sorted(suspects, key=len):
            # Never look below what changed: it may now be a link that leads out of the copy.
            if changed.keys().isdisjoint(paths.ancestors(suspect)):
                # A folder that was made again may look the same, but is no longer watched.
                is_new = suspects[suspect] and suspect in self.blueprint.folders
                changed |= dict.fromkeys([suspect] if is_new else self._differences(suspect))
        return list(changed)

    def changed_files(self) -> dict[str, _Stamp]:
        """Each file that is not as it began, with something that differs whenever it is written.

        A new folder counts as one while it is empty, as nothing else would show it.
        """
        found: dict[str, _Stamp] = {}
        for top in self.changed():
            walked = _walk(self.places.inside(top))
            below = [
                paths.join(folder, name) for folder, folders, names in walked for name in folders + names
            ]
            for path in {top, *map(self.places.text_out, below), *self._files_at(top)}:
                stamp, inside = self._stamp(path), self.places.inside(path)
                is_new_folder = stamp and stat.S_ISDIR(stamp[0]) and path not in self.blueprint.folders
                is_file = os.path.isfile(inside) if stamp else path not in self.blueprint.folders
                counts = is_file or (is_new_folder and not disk.listing(inside))
                if counts and stamp != self._stamps.get(path) and not is_throwaway(path):
                    found[path] = stamp
        return found

    def put(
        self, start: str, fixtures: Mapping[str, str], files: Mapping[str, str], now: float | None
    ) -> None:
        """Dates them `now`. Raises `ValueError`, with a whole sentence, for one that cannot be put."""
        for written in (*fixtures, *files):
            try:
                if written in fixtures:
                    path = self._cleared(start, written)
                    self._copy_fixture(fixtures[written], path)
                if written in files:
                    path = self._cleared(start, written, keeps_folder=True)
                    with open(path, "wb") as file:
                        file.write(self.places.text_in(files[written]).encode(errors="replace"))
                self.snapshot.invalidate([path])
                if now is not None:
                    _date(path, now)
                    # Its folder may be a fixture, and has just been changed.
                    os.utime(os.path.dirname(path), (now, now))
            except OSError as error:
                raise ValueError(
                    f"Cannot put `{written}` in the scratch copy: {error.strerror or error}."
                ) from None

    def rewrite_dotenvs(self, change: Callable[[str, bool], str]) -> None:
        """`change` is given the copy's path of each `.env` file, and whether it was put there."""
        put = self.changed_files()
        own = (
            paths.join(folder, name) for folder in self._tracked for name in self.blueprint.folders[folder]
        )
        for path in {it for it in (*own, *put) if is_dotenv(os.path.basename(it))}:
            inside = self.places.inside(path)
            if os.path.isfile(inside) and self._holds(os.path.dirname(inside)):
                text = change(inside, path in put)
                remove(inside)  # It may be a link to the real one.
                with open(inside, "wb") as file:
                    file.write(text.encode(errors="replace"))
                self.snapshot.invalidate([inside])

    def make_folder(self, path: str) -> None:
        refuse_device(path)
        inside = self.places.inside(path)
        if not os.path.isdir(inside) and self._holds(inside):
            os.makedirs(inside)
            self.snapshot.invalidate([inside])

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
            self._inotify = None

    def _holds(self, inside: str) -> bool:
        real = os.path.realpath(inside)
        return paths.is_within(real, self.places.base) and not any(
            paths.is_within(real, self.places.inside(path)) for path in self.read_only
        )

    def _cleared(self, start: str, written: str, *, keeps_folder: bool = False) -> str:
        refuse_device(written)
        path = self.places.inside(path_meant(written, start))
        if not self._holds(os.path.dirname(path)):
            raise ValueError(
                f"`{written}` leaves the scratch copy: it lies in a folder that is linked, not copied."
            )
        path = os.path.realpath(path) if self._holds(path) else path
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not (keeps_folder and os.path.isdir(path) and not os.path.islink(path)):
            remove(path)
        return path

    def _copy_fixture(self, source: str, target: str) -> None:
        """Links are followed, as one that was kept would lead out of the copy."""

        def copy(original: str, path: str) -> None:
            copy_file(original, path, self.places)
            if not os.path.exists(path):
                raise OSError(f"{original} cannot be read")

        if os.path.isdir(source):
            shutil.copytree(source, target, ignore=shutil.ignore_patterns(".git"), copy_function=copy)
        else:
            copy(source, target)

    def _files_at(self, path: str) -> Iterator[str]:
        for name in self.blueprint.folders.get(path, ()):
            yield paths.join(path, name)
            yield from self._files_at(paths.join(path, name))

    def _differences(self, path: str) -> Iterator[str]:
        stamp = self._stamp(path)
        if stamp != self._stamps.get(path):
            yield path
        elif stamp and stat.S_ISDIR(stamp[0]) and path in self._tracked:
            for name in {*self.blueprint.folders[path], *os.listdir(self.places.inside(path))}:
                yield from self._differences(paths.join(path, name))

    def _stamp(self, path: str) -> _Stamp:
        try:
            status = os.lstat(self.places.inside(path))
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return status.st_mode, status.st_ino, 0 if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
        return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _remake(self, changed: Iterable[str]) -> None:
        for path in changed:
            if self._inotify:
                self._inotify.remove_below({self.places.inside(path)})
            when_free(remove, self.places.inside(path))
            folder, name = os.path.split(path)
            item = self.blueprint.folders[folder].get(name) if name else Item("folder")
            if item:
                self._make(path, item)
        if self._inotify:
            for _ in self._inotify.read():
                pass
        self._suspects.clear()

    def _make(self, path: str, item: Item) -> None:
        inside = self.places.inside(path)
        if self._abandoned.is_set():
            return
        if item.kind == "folder":
            os.makedirs(inside, exist_ok=True)
            for name, below in self.blueprint.folders.get(path, {}).items():
                self._make(paths.join(path, name), below)
            if self._inotify and path in self._tracked and not self._inotify.add(inside):
                self.close()
        else:
            copy = self.places.inside(item.target) if item.kind == "inner link" else None
            if item.kind == "file" and item.data is not None:
                with open(inside, "wb") as file:
                    file.write(item.data)
                with contextlib.suppress(OSError):  # A new file has no original.
                    shutil.copymode(item.target, inside)
            elif item.kind == "file":
                copy_file(item.target or path, inside, self.places)
            elif not link(inside, item.target, copy) and item.is_needed:
                copy_unlinkable(item.target, inside, self._abandoned, self.blueprint.seen)
                if os.path.isdir(inside):
                    self._copied_links[path] = item
        self._stamps[path] = self._stamp(path)


def _date(top: str, moment: float) -> None:
    below = (paths.join(folder, name) for folder, folders, names in _walk(top) for name in folders + names)
    for path in (top, *below):
        os.utime(path, (moment, moment))


def _walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
    return iter(()) if disk.type_at(top)[:1] == disk.LINK else os.walk(top)
