"""A workspace kept checked while its files change.

The work comes in short steps, open files first, so that whoever drives it can put an edit in between.
"""

import itertools
import logging
import os
from collections import deque
from collections.abc import Callable

from cskill.analysis.context import Context
from cskill.base.diagnostics import Diagnostic
from cskill.check.checker import Checker
from cskill.files.watching.watched import Interrupted, WatchedSnapshot
from cskill.languages.node_by_folder import NodeByFolder
from cskill.rules.registry import RULES
from cskill.settings.project import FILE_NAME
from cskill.settings.user import UserSettings
from cskill.skills.discovery import discover, identity, owner_of, project_root
from cskill.skills.model import Skill

_BATCH = 6
_FEW_SKILLS, _FEW_FOLDERS = 100, 300
"""In a larger workspace, an open file's own diagnostics do not wait for the rules that compare skills."""

_MANY_SKILLS, _MOST_MEMOS = 5000, 8000
"""A larger workspace keeps its results but only the latest modules, which would take twice as much memory."""

_Source = Skill | str
"""What diagnostics come from: a skill, or a settings file."""


class LiveCheck:
    """For one thread at a time, like the snapshot. Files are known by their real paths."""

    def __init__(
        self, snapshot: WatchedSnapshot, user: UserSettings, runtime: str | None, *, is_trusted: bool
    ) -> None:
        self.snapshot = snapshot
        self._is_trusted = is_trusted
        self.checker = Checker(snapshot, user, runtime, NodeByFolder(user, by_folder=is_trusted))
        self.roots: list[str] = []
        self.skills: list[Skill] = []
        """Those in the roots, then those of other open files. Complete once `is_settled`."""
        self._searches: list[list[Skill]] = []
        self._in_roots: dict[tuple[str, str], Skill] = {}
        self._open: dict[str, None] = {}
        self._urgent: list[str] = []
        self._queue: deque[Skill] | None = None
        self._revision = 0
        self._results: dict[_Source, tuple[int, list[Diagnostic]]] = {}
        self._files: dict[_Source, set[str]] = {}
        self._by_file: dict[str, dict[_Source, list[Diagnostic]]] = {}
        self._settings_files: dict[Skill, str | None] = {}
        self.loaded: dict[Skill, tuple[str, ...]] = {}
        """The real paths that each skill loads."""
        self._touched: set[str] = set()
        self.is_settled = False

    def close(self) -> None:
        self.checker.close()

    def configure(self, user: UserSettings, runtime: str | None) -> None:
        self.checker.close()
        self.snapshot.forget_all()
        self.checker = Checker(self.snapshot, user, runtime, NodeByFolder(user, by_folder=self._is_trusted))
        self._note_change()

    def set_roots(self, roots: list[str]) -> None:
        self.roots = roots
        self.snapshot.watcher.cover([os.path.realpath(root) for root in roots])
        self._note_change()

    def show(self, path: str, text: str | None) -> None:
        """A file is open, with this text in place of the disk's, if any."""
        self._open.pop(path, None)
        self._open[path] = None
        self.snapshot.set_buffer(path, text)
        self._note_change()

    def hide(self, path: str) -> None:
        self._open.pop(path, None)
        self.snapshot.set_buffer(path, None)
        self._note_change()

    def catch_up(self, reported: list[str] | None = None) -> bool:
        """Take in the changes on disk, and those that someone reports. Returns whether there were any."""
        changed = self.snapshot.catch_up()
        if reported:
            self.snapshot.invalidate(reported)
        if changed or reported:
            self._note_change()
        return changed or bool(reported)

    def step(self, should_yield: Callable[[], bool]) -> None:
        """Do a little of what is left. A search for skills gives way when `should_yield()`."""
        if len(self.skills) > _MANY_SKILLS:
            self.snapshot.trim(_MOST_MEMOS)
        if self._urgent:
            self.check_file(self._urgent.pop())
        elif self._queue is None:
            self._plan(should_yield)
        elif self._queue:
            self._check([self._queue.popleft() for _ in range(min(_BATCH, len(self._queue)))])
        else:
            self.is_settled = True
            self._check_settings()

    def check_file(self, path: str) -> bool:
        """Check at once the skill or settings that a file belongs to. False if there is none."""
        if os.path.basename(path) == FILE_NAME:
            self._store(path, self.checker.settings_diagnostics(path))
        elif skill := self.loader(path):
            if skill not in self._results or self.checker.outdated([skill]):
                self._check([skill], compare=self._compares_at_once(skill))
        else:
            return False
        self._touched.add(self.snapshot.real(path))
        return True

    def owner(self, path: str) -> Skill | None:
        """The skill that holds a file, under the name by which the roots know it."""
        skill = owner_of(self.snapshot, path)
        if skill is None and (real := self.snapshot.real(path)) != path:
            skill = owner_of(self.snapshot, real)
        return skill and self._in_roots.get(identity(self.snapshot, skill), skill)

    def loader(self, path: str) -> Skill | None:
        """The file's own skill or, for a shared helper, the first skill that loads it."""
        if skill := self.owner(path):
            return skill
        real = self.snapshot.real(path)
        return next((skill for skill, files in self.loaded.items() if real in files), None)

    def context(self, skill: Skill) -> Context:
        """For a pass over all skills. It knows what a check found, even if their modules were trimmed."""
        context = self.checker.context(skill)
        if skill in self.loaded and self.checker.has_result(skill):
            [(_, result)] = self.checker.check_alone([skill])
            context.loaded_files, context.mentions = self.loaded[skill], result.mentions
        return context

    def diagnostics_of(self, skill: Skill) -> list[Diagnostic]:
        return self._results.get(skill, (0, []))[1]

    def diagnostics_in(self, real: str) -> list[Diagnostic]:
        """Each fault once, however many skills load the file."""
        sources = self._by_file.get(real, {})
        earlier = [s for s in sources if isinstance(s, Skill) and self._results[s][0] < self._revision]
        # Of the skills that share a helper, those yet to be checked again speak of its earlier text.
        behind = set(self.checker.outdated(earlier))
        unique: dict[object, Diagnostic] = {}
        for source, diagnostics in sources.items():
            for found in diagnostics if source not in behind else ():
                unique.setdefault((found.span, found.rule, found.message), found)
        return sorted(unique.values(), key=lambda found: (found.span, found.rule))

    def take_touched(self) -> set[str]:
        """The files whose diagnostics may have changed since the last call."""
        touched, self._touched = self._touched, set()
        return touched

    def _note_change(self) -> None:
        self._revision += 1
        self._urgent = list(self._open)
        self._queue = None
        self.is_settled = False

    def _compares_at_once(self, skill: Skill) -> bool:
        if any(RULES[found.rule].compares_skills for found in self.diagnostics_of(skill)):
            return True  # It has diagnostics about other skills, which would vanish until the next pass.
        if len(self.skills) > _FEW_SKILLS:
            return False
        listed = itertools.count()
        try:
            with self.snapshot.yielding(lambda: next(listed) > _FEW_FOLDERS):
                discover(self.snapshot, project_root(self.snapshot, skill))
        except Interrupted:
            return False
        return True

    def _plan(self, should_yield: Callable[[], bool]) -> None:
        try:
            with self.snapshot.yielding(should_yield):
                searches = [discover(self.snapshot, root) for root in self.roots]
        except Interrupted:
            return
        if list(map(id, searches)) != list(map(id, self._searches)):
            self._searches, self._in_roots = searches, {}
            for skill in itertools.chain(*searches):
                self._in_roots.setdefault(identity(self.snapshot, skill), skill)
        owners = filter(None, map(self.owner, self._open))
        others = {identity(self.snapshot, skill): skill for skill in owners}
        self.skills = list({**self._in_roots, **others}.values())
        for skill in self._settings_files.keys() - set(self.skills):
            del self._settings_files[skill]
            self.loaded.pop(skill, None)
            self._store(skill, None)
        # What an edit has put out of date goes before what has never been checked.
        known = [skill for skill in self.skills if skill in self._results]
        new = [skill for skill in self.skills if skill not in self._results]
        self._queue = deque([*self.checker.outdated(known), *new])

    def _check(self, skills: list[Skill], *, compare: bool = True) -> None:
        found: dict[Skill, list[Diagnostic]] = {}
        changed = [
            skill for skill in skills if skill not in self.loaded or not self.checker.has_result(skill)
        ]
        try:
            self.checker.check(skills, compare=compare)  # Together, as that takes fewer trips to Node.
            found = {skill: self.checker.check([skill], compare=compare) for skill in skills}
            self.loaded.update((skill, self.checker.context(skill).loaded_files) for skill in changed)
        except Exception:
            for skill in changed:
                self.loaded.pop(skill, None)
            if len(skills) > 1:
                for skill in skills:
                    self._check([skill])
                return
            logging.getLogger(__name__).exception("Checking %s failed", skills[0].folder)
        for skill in skills:
            self._settings_files[skill] = self.snapshot.find_upward(skill.folder, FILE_NAME)
            self._store(skill, found.get(skill, []))

    def _check_settings(self) -> None:
        wanted = {
            *self._settings_files.values(),
            *(self.snapshot.find_upward(root, FILE_NAME) for root in self.roots),
            *(path for path in self._open if os.path.basename(path) == FILE_NAME),
        }
        for path in {source for source in self._results if isinstance(source, str)} - wanted:
            self._store(path, None)
        for path in filter(None, wanted):
            self._store(path, self.checker.settings_diagnostics(path))

    def _store(self, source: _Source, diagnostics: list[Diagnostic] | None) -> None:
        """None: the source is gone."""
        self._results.pop(source, None)
        for real in self._files.pop(source, ()):
            self._touched.add(real)
            del self._by_file[real][source]
            if not self._by_file[real]:
                del self._by_file[real]
        if diagnostics is not None:
            self._results[source] = self._revision, diagnostics
        for diagnostic in diagnostics or ():
            real = self.snapshot.real(diagnostic.path)
            self._touched.add(real)
            self._files.setdefault(source, set()).add(real)
            self._by_file.setdefault(real, {}).setdefault(source, []).append(diagnostic)
