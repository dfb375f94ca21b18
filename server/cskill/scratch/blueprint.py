"""Decides what a scratch copy holds. All paths here are those of the real disk.

A copy repeats the whole way down from the root of the disk, so that whatever is found by looking upward,
such as `package.json` and `node_modules`, is found as it is in place.
"""

import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.text import first_of
from cskill.files import disk
from cskill.scratch.janitor import KEPT_PREFIX, PREFIX
from cskill.skills.model import skills_root

MAX_BYTES = 256 * 1024 * 1024
MAX_FILES = 100_000
SMALL = 2000
"""A project of at most this many files is copied whole. So is such a folder that a link leads to."""

_LEFT_OUT = (".git", "__pycache__")
_MOST_NEIGHBOURS = 0 if os.name == "nt" else 200
"""In a folder above the project with more names than this, only those that are looked up get a link."""
_IGNORES_CASE = sys.platform in ("win32", "darwin")
"""As the temporary folder usually does there. The project may lie on a disk that does not, as that of WSL."""
_LOOKED_UP = (
    *("node_modules", "package.json", ".env", ".venv", "venv", "pyproject.toml", "requirements.txt"),
    *("cskill.toml", "manifest.json", ".ploinky", contract.SKILLS_FOLDER, contract.LIBRARY),
    *(".nvmrc", ".node-version", ".tool-versions", ".python-version"),
)
_RELATIVE_PATH = re.compile(r"""["'`](\.\.?(?:/[^"'`\s$\0]*)?)["'`$]""")


class Needs(NamedTuple):
    project: str
    skills: tuple[str, ...]
    folders: tuple[str, ...]
    """What else is copied whole, such as the start folder. It need not exist."""
    modules: tuple[str, ...] = ()
    """Code that is loaded besides the skills."""
    new_code: tuple[tuple[str, str], ...] = ()
    """The path and the text of each module that will be written into the copy."""
    shared: tuple[str, ...] = ()


class Item(NamedTuple):
    kind: Literal["file", "folder", "inner link", "outer link"]
    """An inner link leads to the copy of its target, and an outer one to the target itself."""
    target: str = ""
    size: int = 0
    is_needed: bool = True
    """False for what only lies beside the way to the project. It is left out if it cannot be linked."""


class Blueprint(NamedTuple):
    folders: dict[str, dict[str, Item]]
    """What each folder of the copy holds."""
    copied: list[str]
    """The outermost of what is copied whole, by each way that leads there."""
    whole: frozenset[str]
    """Those of `folders` that are copied, rather than only on the way to a copy."""
    notes: tuple[str, ...]
    aliases: dict[str, str]
    """The real path of each way to the project that the copy does not repeat."""


def survey(needs: Needs) -> Blueprint:
    return _Survey(needs).blueprint()


class _Survey:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._project = os.path.realpath(needs.project)
        self._shared = {_with_real_parent(path) for path in needs.shared}
        self._folders: dict[str, dict[str, Item]] = {}
        self._placed: dict[str, Item | None] = {}
        """What must be in the copy, so that the folders above it are real ones. None for nothing yet."""
        self._copied: list[str] = []
        self._count = 0
        self._linked: list[str] = []

    def blueprint(self) -> Blueprint:
        needs = self._needs
        if _is_small(self._project):
            self._take(self._project)
        for path in (*needs.skills, *needs.folders):
            self._take(path)
        self._follow_code()
        whole = frozenset(self._folders)
        for path, item in list(self._placed.items()):
            self._lead_to(path, item)
        self._link_largest_files()
        notes = (*self._note_on_size(), *self._note_on_case())
        return Blueprint(self._folders, self._copied, whole, notes, self._aliases())

    def _aliases(self) -> dict[str, str]:
        """Windows has ways to a folder that no link can stand for, such as a mapped drive or a `~1` name."""
        needs = self._needs
        others = (*needs.skills, *needs.folders, *needs.modules)
        ways = [needs.project, *(path for path in others if not paths.is_within(path, needs.project))]
        return {way: real for way in ways if os.name == "nt" and (real := os.path.realpath(way)) != way}

    def _take(self, path: str) -> None:
        """Copies what is at a path, and keeps the links on the way there."""
        for step in paths.ancestors(path):
            if disk.type_at(step)[:1] == disk.LINK:
                self._placed[_with_real_parent(step)] = Item("inner link", os.path.realpath(step))
        real = os.path.realpath(path)
        if real == os.path.dirname(real):
            self._linked.append(real)
            return
        for way in {path, real}:
            if not any(paths.is_within(way, top) for top in self._copied):
                self._copied.append(way)
        if os.path.isdir(real):
            self._placed[real] = Item("folder")
            self._walk(real)
        else:
            self._placed[real] = Item("file", size=os.path.getsize(real)) if os.path.isfile(real) else None

    def _walk(self, top: str) -> None:
        pending, targets = deque([top]), []
        while pending:
            folder = pending.popleft()
            if folder in self._folders:
                continue
            items = self._folders[folder] = dict(self._items_in(folder))
            self._count += len(items)
            for name, item in items.items():
                if item.kind == "folder":
                    pending.append(paths.join(folder, name))
                elif item.kind == "inner link":
                    targets.append(item.target)
                elif name == "node_modules":
                    targets += self._workspace_packages(paths.join(folder, name))
        for target in targets:
            self._take(target)

    def _items_in(self, folder: str) -> Iterator[tuple[str, Item]]:
        for name, file_type in names_to_copy(folder).items():
            path = paths.join(folder, name)
            if path in self._shared or (file_type != disk.FILE and _is_installed(path)):
                yield name, Item("outer link", path)
            elif file_type == disk.FILE:
                yield name, Item("file", size=(disk.stamp(path) or (0, 0, 0, 0))[2])
            elif file_type == disk.LINK:
                yield name, self._link(path)
            elif file_type == disk.DIRECTORY and self._count > MAX_FILES:
                self._linked.append(path)
                yield name, Item("outer link", path)
            elif file_type == disk.DIRECTORY:
                yield name, Item("folder")

    def _link(self, path: str) -> Item:
        target = os.path.realpath(path)
        is_special = os.path.exists(target) and not (os.path.isfile(target) or os.path.isdir(target))
        if is_special or os.path.islink(target) or any(paths.is_within(target, it) for it in self._shared):
            return Item("outer link", target)
        if paths.is_within(target, self._project) or _is_small(target):
            return Item("inner link", target)
        self._linked.append(path)
        return Item("outer link", target)

    def _workspace_packages(self, packages: str) -> Iterator[str]:
        """A package that is only a link to the project's own code must lead to the copy of that code."""
        for name, file_type in names_to_copy(packages).items():
            path = paths.join(packages, name)
            if file_type == disk.LINK:
                target = os.path.realpath(path)
                if paths.is_within(target, self._project) and not paths.is_in_package(target):
                    self._placed[path] = Item("inner link", target)
                    yield target
            elif name.startswith("@"):
                yield from self._workspace_packages(path)

    def _follow_code(self) -> None:
        """Takes what the skills' code names by a relative path. To take too much costs only time."""
        needs, skills = self._needs, [os.path.realpath(folder) for folder in self._needs.skills]
        pending = [
            paths.join(folder, name)
            for folder, items in self._folders.items()
            if skills_root(folder) or any(paths.is_within(folder, skill) for skill in skills)
            for name in items
            if name.endswith(contract.CODE_SUFFIXES)
        ]
        for module in needs.modules:
            self._reach(module)
        texts = {os.path.realpath(path): text for path, text in needs.new_code}
        pending += [*texts, *map(os.path.realpath, needs.modules)]
        seen = set(pending)
        for module in pending:
            for written in set(_RELATIVE_PATH.findall(texts.get(module) or _text_of(module))):
                path = os.path.normpath(os.path.join(os.path.dirname(module), written))
                # `require` may leave out the suffix.
                path = path if os.path.lexists(path) or not os.path.isfile(f"{path}.js") else f"{path}.js"
                if path not in seen:
                    seen.add(path)
                    self._reach(path)
                    pending += [path] if path.endswith(contract.CODE_SUFFIXES) else []
        for top in list(self._copied):
            for folder in paths.ancestors(os.path.dirname(top)):
                if paths.is_within(folder, self._project) and folder not in self._folders:
                    for package in list(self._workspace_packages(paths.join(folder, "node_modules"))):
                        self._take(package)

    def _reach(self, path: str) -> None:
        def is_above_a_copy(folder: str) -> bool:
            return any(paths.is_within(top, folder) for top in self._copied)

        if any(paths.is_within(path, top) for top in (*self._copied, *self._shared)):
            return
        # The branch that leaves the way to the copy.
        branch = next((it for it in reversed(list(paths.ancestors(path))) if not is_above_a_copy(it)), path)
        is_code = path.endswith(contract.CODE_SUFFIXES) and os.path.isfile(path)
        if paths.is_within(path, self._project) and not paths.is_in_package(path):
            # Code may write beside itself.
            self._take(os.path.dirname(path) if is_code and branch == path else branch)
        elif is_code and not paths.is_in_package(path):
            self._take(branch if _is_small(branch) else path)
        elif not is_above_a_copy(branch) and os.path.lexists(branch):
            self._placed.setdefault(branch, Item("outer link", branch))

    def _lead_to(self, path: str, item: Item | None) -> None:
        while (folder := os.path.dirname(path)) != path:
            if folder not in self._folders:
                if item is None and not os.path.isdir(folder):
                    path = folder
                    continue
                self._folders[folder] = dict(self._neighbours(folder))
            items, name = self._folders[folder], os.path.basename(path)
            if item and not (item.kind == "outer link" and name in items and items[name].is_needed):
                items[name] = item
            path, item = folder, Item("folder")

    def _neighbours(self, folder: str) -> Iterator[tuple[str, Item]]:
        """What lies in a folder that is only on the way to a copy."""
        listing, is_ours = names_to_copy(folder), paths.is_within(folder, self._project)
        names: Iterable[str] = listing
        if len(listing) > _MOST_NEIGHBOURS and not is_ours:
            names = listing.keys() & _LOOKED_UP
        for name in names:
            path = paths.join(folder, name)
            if is_ours and listing[name] == disk.FILE and path not in self._shared:
                yield name, Item("file", size=(disk.stamp(path) or (0, 0, 0, 0))[2])
            else:
                yield name, Item("outer link", path, is_needed=is_ours or name in _LOOKED_UP)

    def _link_largest_files(self) -> None:
        """Files rather than folders, as that leaves the least open to a skill's writes."""
        excess = sum(item.size for items in self._folders.values() for item in items.values()) - MAX_BYTES
        if excess <= 0:
            return
        files = [
            (item.size, folder, name) for folder, it in self._folders.items() for name, item in it.items()
        ]
        for size, folder, name in sorted(files, reverse=True):
            if excess > 0 and size and not name.endswith(contract.CODE_SUFFIXES):
                self._folders[folder][name] = Item("outer link", paths.join(folder, name))
                self._linked.append(paths.join(folder, name))
                excess -= size

    def _note_on_size(self) -> tuple[str, ...]:
        linked = [paths.relative(path, self._project) for path in self._linked if path not in self._folders]
        if not linked:
            return ()
        shown = first_of(linked, 3)
        return (
            f"Too large to copy, and so linked into the scratch copy: {shown}. What a skill writes there "
            "reaches the original. To accept that, list it under `[test] shared` in cskill.toml.",
        )

    def _note_on_case(self) -> Iterator[str]:
        spellings: dict[str, list[str]] = {}
        for folder, items in self._folders.items() if _IGNORES_CASE else ():
            for name in items:
                path = paths.join(folder, name)
                spellings.setdefault(path.lower(), []).append(path)
        if twins := next((found for found in spellings.values() if len(found) > 1), None):
            shown = " and ".join(sorted(paths.relative(path, self._project) for path in twins))
            yield f"{shown} differ only in letter case, so the scratch copy may hold just one. Rename one."


def names_to_copy(folder: str) -> dict[str, str]:
    """What a copy takes of a folder."""
    found = disk.listing(folder)
    names = {} if isinstance(found, disk.Unreadable) else found
    return {
        name: file_type
        for name, file_type in names.items()
        if name not in _LEFT_OUT and not name.startswith((PREFIX, KEPT_PREFIX))
    }


def _is_installed(folder: str) -> bool:
    """Packages, or a Python environment."""
    return os.path.basename(folder) == "node_modules" or any(
        os.path.exists(paths.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta")
    )


def _is_small(top: str) -> bool:
    folders, count = [top], 0
    for folder in folders:
        listing = names_to_copy(folder)
        count += len(listing)
        if count > SMALL:
            return False
        below = (paths.join(folder, name) for name in listing if listing[name] == disk.DIRECTORY)
        folders += [path for path in below if not _is_installed(path)]
    return True


def _with_real_parent(path: str) -> str:
    return paths.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _text_of(path: str) -> str:
    data, _ = disk.read(path)
    return data.decode(errors="replace") if isinstance(data, bytes) else ""
