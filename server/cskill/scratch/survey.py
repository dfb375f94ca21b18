"""Decides what a scratch copy takes of the real disk, and what it only links."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.lazy_pattern import lazy_pattern
from cskill.files import disk
from cskill.files.snapshot import LISTING, MODIFIED, TYPE
from cskill.scratch import blueprint
from cskill.scratch.blueprint import Blueprint, Item, Needs, names_to_copy
from cskill.scratch.own_folders import FOLDERS, HOME, TEMPORARY
from cskill.settings.dotenv import is_dotenv
from cskill.skills.model import skills_root

SMALL = 2000
"""A folder outside the project that a link leads to is copied if it has at most this many files."""
SPARE_FILES, SPARE_BYTES = 20_000, 1 << 30
"""How much is copied of the parts of the project that nothing is known to need, and of folders outside it."""

_MOST_NEIGHBOURS = 0 if os.name == "nt" else 200
"""In a folder above the project with more names than this, only those that are looked up get a link."""
_IGNORES_CASE = sys.platform in ("win32", "darwin")
"""As the temporary folder usually does there. The project may lie on a disk that does not, as that of WSL."""
VERSION_FILES = (".nvmrc", ".node-version", ".tool-versions", ".python-version")
_ENVIRONMENTS = ("node_modules", ".venv", "venv")
_LOOKED_UP = (
    *_ENVIRONMENTS,
    *("package.json", ".env", "pyproject.toml", "requirements.txt"),
    *("cskill.toml", "manifest.json", ".ploinky", contract.SKILLS_FOLDER, contract.LIBRARY),
    *VERSION_FILES,
)
_RELATIVE_PATH = lazy_pattern(r"""["'`](\.\.?(?:/[^"'`\s$\0]*)?)["'`$]""")


def survey(needs: Needs) -> Blueprint:
    return _Survey(needs).blueprint()


class _Survey:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._project = os.path.realpath(needs.project)
        self._shared = {_with_real_parent(path) for path in needs.shared}
        skills = [os.path.realpath(folder) for folder in needs.skills]
        # What holds the skill must be copied, so only an absolute path leads to the real one.
        self._writable = {
            path
            for path in map(_with_real_parent, needs.writable)
            if not any(paths.is_within(top, path) for top in (self._project, *skills))
        }
        self._folders: dict[str, dict[str, Item]] = {}
        self._placed: dict[str, Item | None] = {}
        """What must be in the copy, so that the folders above it are real ones. None for nothing yet."""
        self._copied: list[str] = []
        self._files_left, self._bytes_left = blueprint.MAX_FILES, sys.maxsize
        self._too_large: list[str] = []
        self._read_only: set[str] = set()
        self._seen: dict[str, object] = {}

    def blueprint(self) -> Blueprint:
        needs = self._needs
        if needs.is_alone:
            self._take_skills_alone()
        else:
            self._take_project()
        whole = frozenset(folder for folder in self._folders if not self._is_read_only(folder))
        self._place_own_folders()
        for path, item in list(self._placed.items()):
            self._lead_to(path, item)
        return Blueprint(
            folders=self._folders,
            copied=[*self._copied, HOME, TEMPORARY],
            whole=whole,
            notes=tuple(self._note_on_case()),
            aliases=self._aliases(),
            writable=tuple(map(os.path.realpath, needs.writable)),
            read_only=frozenset(self._read_only),
            too_large=tuple(path for path in self._too_large if path not in self._folders),
            seen=self._seen,
        )

    def _take_project(self) -> None:
        needs = self._needs
        own = [it for it in needs.folders if paths.is_within(os.path.realpath(it), self._project)]
        for path in (*needs.skills, *own, *filter(is_small, needs.packages)):
            self._take(path)
        self._follow_code()
        if needs.has_guard:
            self._files_left, self._bytes_left = SPARE_FILES, SPARE_BYTES
        self._take(needs.project)
        # The working folder may be any folder, even the user's home.
        self._files_left, self._bytes_left = SPARE_FILES, SPARE_BYTES
        for path in needs.folders:
            self._take(path)

    def _take_skills_alone(self) -> None:
        for path in self._needs.skills:
            self._take(path)
        for folder in self._needs.folders:
            self._placed[folder] = Item("folder")
            self._folders.setdefault(folder, dict(self._neighbours(folder)))
        self._placed |= {path: Item("file", data=text.encode()) for path, text in self._needs.new_code}
        # A path of the project then leads into the copy, and finds nothing there.
        self._copied += [it for it in (self._project, *self._needs.folders) if it != os.path.dirname(it)]

    def _aliases(self) -> dict[str, str]:
        """Windows has ways to a folder that no link can stand for, such as a mapped drive or a `~1` name."""
        needs = self._needs
        others = (*needs.skills, *needs.folders, *needs.modules)
        ways = [needs.project, *(path for path in others if not paths.is_within(path, needs.project))]
        return {way: real for way in ways if os.name == "nt" and (real := os.path.realpath(way)) != way}

    def _place_own_folders(self) -> None:
        """What is shared or writable is found by the usual way, and by `~/` too."""
        home = self._needs.home and os.path.realpath(self._needs.home)
        self._placed |= dict.fromkeys(FOLDERS.values(), Item("folder"))
        self._folders |= {HOME: {}, TEMPORARY: {}}
        for path in sorted(filter(os.path.lexists, self._shared | self._writable)):
            is_ours = self._leads_to_project(path)
            if path not in self._folders and (path in self._writable or not is_ours):
                self._placed[path] = Item("outer link", path)
            if home and path != home and paths.is_within(path, home) and not is_ours:
                self._placed[paths.join(HOME, paths.relative(path, home))] = Item("outer link", path)

    def _take(self, path: str) -> None:
        """Copies what is at a path, and keeps the links on the way there."""
        for step in paths.ancestors(path):
            if disk.type_at(step)[:1] == disk.LINK and _with_real_parent(step) not in self._writable:
                self._placed[_with_real_parent(step)] = Item("inner link", os.path.realpath(step))
        real = os.path.realpath(path)
        if not self._writable.isdisjoint([*paths.ancestors(path), *paths.ancestors(real)]):
            return
        if real == os.path.dirname(real):
            self._leave(real)
            return
        for way in {path, real}:
            if not any(paths.is_within(way, top) for top in self._copied):
                self._copied = [*(top for top in self._copied if not paths.is_within(top, way)), way]
        if os.path.isdir(real):
            self._placed[real] = Item("folder")
            self._walk(real)
        else:
            self._placed[real] = self._file(real) if os.path.isfile(real) else None

    def _walk(self, top: str) -> None:
        pending, targets = deque([top]), []
        while pending:
            folder = pending.popleft()
            if folder in self._folders:
                continue
            is_read_only = self._is_read_only(folder)
            names = self._names(folder, with_bytecode=is_read_only)
            if len(names) > self._files_left and folder != top:
                self._folders[os.path.dirname(folder)][os.path.basename(folder)] = self._leave(folder)
                continue
            self._files_left -= len(names)
            items = self._folders[folder] = dict(self._items_in(folder, names, is_read_only))
            for name, item in items.items():
                if item.kind == "folder":
                    pending.append(paths.join(folder, name))
                elif item.kind == "inner link" and item.is_needed:
                    targets.append(item.target)
                if name == "node_modules" and not is_read_only:
                    targets += self._linked_packages(paths.join(folder, name))
        for target in targets:
            self._take(target)

    def _items_in(self, folder: str, names: dict[str, str], is_read_only: bool) -> Iterator[tuple[str, Item]]:
        for name, file_type in names.items():
            path = paths.join(folder, name)
            is_apart = not is_read_only and (
                path in self._shared or (file_type != disk.FILE and is_installed(path))
            )
            if path in self._writable or (is_apart and self._may_link(path)):
                yield name, Item("outer link", path)
                continue
            if is_apart:
                self._read_only.add(os.path.realpath(path))
            if file_type == disk.FILE or (is_dotenv(name) and os.path.isfile(path)):
                item = self._file(path)
                fits = item.size <= self._bytes_left
                self._bytes_left -= item.size * fits
                yield name, item if fits else self._leave(path)
            elif file_type == disk.LINK:
                yield name, self._link(path, is_read_only)
            elif file_type == disk.DIRECTORY:
                yield name, Item("folder")

    def _names(self, folder: str, *, with_bytecode: bool = False) -> dict[str, str]:
        names = names_to_copy(folder, with_bytecode=with_bytecode)
        self._seen[LISTING + folder] = {name: it for name, it in names.items() if name != "__pycache__"}
        for path in (paths.join(folder, name) for name in names if names[name] == disk.LINK):
            self._seen[TYPE + path] = disk.type_at(path)
        return names

    def _file(self, path: str) -> Item:
        stamp = self._seen[MODIFIED + path] = disk.stamp(path)
        return Item("file", size=stamp[2] if stamp else 0)

    def _may_link(self, path: str) -> bool:
        return self._needs.has_guard or not paths.is_within(os.path.realpath(path), self._project)

    def _is_read_only(self, path: str) -> bool:
        return bool(self._read_only) and not self._read_only.isdisjoint(paths.ancestors(path))

    def _leave(self, path: str) -> Item:
        """Links what is too large to copy."""
        if not self._may_link(path):
            raise UsageError(
                f"Cannot make a scratch copy: {self._project} has over {blueprint.MAX_FILES:,} files, and "
                "this system cannot keep a skill from writing through a link. Move some out of the project, "
                "or list a folder that skills may really change under `[test] writable` in cskill.toml."
            )
        self._too_large.append(path)
        return Item("outer link", path)

    def _link(self, path: str, is_read_only: bool) -> Item:
        target = os.path.realpath(path)
        is_special = os.path.exists(target) and not (os.path.isfile(target) or os.path.isdir(target))
        is_shared = any(paths.is_within(target, it) for it in self._shared) and self._may_link(target)
        if is_special or os.path.islink(target) or is_shared:
            return Item("outer link", target)
        if paths.is_within(target, self._project) or (not is_read_only and is_small(target)):
            return Item("inner link", target)
        if paths.is_within(self._project, target):
            return Item("inner link", target, is_needed=False)
        return Item("outer link", target) if is_read_only else self._leave(path)._replace(target=target)

    def _linked_packages(self, packages: str) -> Iterator[str]:
        """A package that is only a link to the author's own code must lead to the copy of that code."""
        for name, file_type in names_to_copy(packages).items():
            path = paths.join(packages, name)
            if file_type == disk.LINK:
                target = os.path.realpath(path)
                if not paths.is_in_package(target) and (
                    paths.is_within(target, self._project)
                    or (name not in contract.LIBRARY_NAMES and is_small(target))
                ):
                    self._placed[path] = Item("inner link", target)
                    yield target
            elif name.startswith("@"):
                yield from self._linked_packages(path)

    def _follow_code(self) -> None:
        """Takes what the skills' code names by a relative path. To take too much costs only time."""
        needs, skills = self._needs, [os.path.realpath(folder) for folder in self._needs.skills]
        pending = [
            paths.join(folder, name)
            for folder, items in self._folders.items()
            if skills_root(folder) or any(paths.is_within(folder, skill) for skill in skills)
            if not self._is_read_only(folder)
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
                    for package in list(self._linked_packages(paths.join(folder, "node_modules"))):
                        self._take(package)

    def _reach(self, path: str) -> None:
        def is_above_a_copy(folder: str) -> bool:
            return any(paths.is_within(top, folder) for top in self._copied)

        if any(paths.is_within(path, top) for top in (*self._copied, *self._shared, *self._writable)):
            return
        # The branch that leaves the way to the copy.
        branch = next((it for it in reversed(list(paths.ancestors(path))) if not is_above_a_copy(it)), path)
        is_code = path.endswith(contract.CODE_SUFFIXES) and os.path.isfile(path)
        if paths.is_within(path, self._project) and not paths.is_in_package(path):
            # Code may write beside itself.
            self._take(os.path.dirname(path) if is_code and branch == path else branch)
        elif is_code and not paths.is_in_package(path):
            self._take(branch if is_small(branch) else path)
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
        if self._needs.is_alone:
            installed = (paths.join(folder, name) for name in _ENVIRONMENTS)
            yield from (
                (os.path.basename(it), Item("outer link", it, is_needed=False))
                for it in installed
                if os.path.isdir(it)
            )
            return
        listing, is_ours = self._names(folder), paths.is_within(folder, self._project)
        names: Iterable[str] = listing
        if len(listing) > _MOST_NEIGHBOURS and not is_ours:
            names = listing.keys() & _LOOKED_UP
        for name in names:
            path, is_needed = paths.join(folder, name), is_ours or name in _LOOKED_UP
            target = os.path.realpath(path) if listing[name] == disk.LINK else path
            is_own_file = is_ours and listing[name] == disk.FILE and path not in self._shared | self._writable
            if is_own_file or (name == ".env" and os.path.isfile(path)):
                yield name, self._file(path)
            elif target != path and self._leads_to_project(target):
                yield name, Item("inner link", target, is_needed=False)
            else:
                yield name, Item("outer link", path, is_needed=is_needed)

    def _leads_to_project(self, path: str) -> bool:
        return paths.is_within(path, self._project) or paths.is_within(self._project, path)

    def _note_on_case(self) -> Iterator[str]:
        spellings: dict[str, list[str]] = {}
        for folder, items in self._folders.items() if _IGNORES_CASE else ():
            for name in items:
                path = paths.join(folder, name)
                spellings.setdefault(path.lower(), []).append(path)
        if twins := next((found for found in spellings.values() if len(found) > 1), None):
            shown = " and ".join(sorted(paths.relative(path, self._project) for path in twins))
            yield f"{shown} differ only in letter case, so the scratch copy may hold just one. Rename one."


def is_installed(folder: str) -> bool:
    """Packages, or a Python environment."""
    return os.path.basename(folder) == "node_modules" or any(
        os.path.exists(paths.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta")
    )


def is_small(top: str) -> bool:
    folders, count = [top], 0
    for folder in folders:
        listing = names_to_copy(folder)
        count += len(listing)
        if count > SMALL:
            return False
        below = (paths.join(folder, name) for name in listing if listing[name] == disk.DIRECTORY)
        folders += [path for path in below if not is_installed(path)]
    return True


def _with_real_parent(path: str) -> str:
    return paths.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _text_of(path: str) -> str:
    data, _ = disk.read(path)
    return data.decode(errors="replace") if isinstance(data, bytes) else ""
