"""Between the rounds of a watched test: waits for edits, and says which examples they can affect."""

import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Self

from cskill.base import paths
from cskill.execution.request import RunRequest
from cskill.files import disk
from cskill.files.snapshot import LISTING, MODIFIED, Snapshot
from cskill.files.watching.watcher import Watcher
from cskill.operations.test import Selection
from cskill.scratch.blueprint import names_to_copy
from cskill.scratch.survey import SPARE_FILES, survey
from cskill.settings.user import UserSettings
from cskill.skills.discovery import agent_for
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.testing.affected import StandingResults
from cskill.testing.needs import shared_needs
from cskill.testing.requests import request_for
from cskill.testing.results import SkillResults

_QUIET = 0.1
"""Seconds to wait for the rest of a save."""


class TestWatch:
    def __init__(self, outputs: list[str], user: UserSettings) -> None:
        """`outputs` are the files that the test itself writes."""
        self._user = user
        self._outputs = {os.path.realpath(path) for path in outputs}
        # Output that is sent to a file in the project would start round after round.
        self._logs = {status.st_ino for status in map(os.fstat, (1, 2)) if stat.S_ISREG(status.st_mode)}
        self._has_changes = threading.Event()
        self._watcher = Watcher(self._has_changes.set)
        self._standing = StandingResults()
        self._folders: set[str] = set()
        self._given: set[str] = set()
        self._linked: list[str] = []
        self._began = 0
        self._stamps: dict[str, disk.Stamp] = {}
        """Of all that may call for a round though no example is known to have looked at it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.close()

    def begin_round(self, selection: Selection, cwd: str) -> dict[Skill, list[str]]:
        """What to run now. Edits from here on count for the next round."""
        self._began = time.time_ns()
        self._cover_project([*selection.chosen, *selection.without_examples], cwd)
        return {
            skill: self._standing.due(skill, names) if names else []
            for skill, names in selection.chosen.items()
        }

    def with_earlier(self, ran: list[SkillResults]) -> list[SkillResults]:
        """With the results that still stand, so that an earlier failure is not forgotten."""
        self._standing.end_round(result for results in ran for result in results.results)
        for results in ran:
            self._standing.of(results.skill).update({it.example.name: it for it in results.results})
        if not all(used.is_complete for used in self._standing.uses):
            self._cover_linked()
        return [it._replace(results=tuple(self._standing.of(it.skill).values())) for it in ran]

    def wait(self) -> list[str]:
        """Returns the paths that changed."""
        observations = {key for used in self._standing.uses for key in used.answers}
        while True:
            # Also the first time: a save may be under way as a round ends.
            time.sleep(_QUIET)
            self._has_changes.clear()
            self._watcher.take()
            for key in observations:
                self._watcher.watch(
                    key[1:], listed=key[0] == LISTING or (key[0] == MODIFIED and os.path.isdir(key[1:]))
                )
            before, self._stamps = self._stamps, self._look(self._folders, self._given)
            edited = [
                path
                for path in sorted(before | self._stamps)
                if before.get(path, ()) != self._stamps.get(path, ())
            ]
            changed = dict.fromkeys((*self._standing.edits_among(edited), *self._standing.changes()))
            if news := [path for path in changed if not self._is_output(path)]:
                self._standing.drop_outdated()
                return news
            # On Windows, only a wait with a time-out can be interrupted.
            while not self._has_changes.wait(1):
                pass

    def _is_output(self, path: str) -> bool:
        stamp = disk.stamp(path)
        return path in self._outputs or (stamp is not None and stamp[3] in self._logs)

    def _look(self, folders: Iterable[str], files: Iterable[str]) -> dict[str, disk.Stamp]:
        found = list(files)
        for folder in folders:
            self._watcher.watch(folder, listed=True)
            found += [paths.join(folder, name) for name in names_to_copy(folder)]
        for path in found:
            self._watcher.watch(path)
        return {path: (0, 0, 0, 0) if os.path.isdir(path) else disk.stamp(path) for path in found}

    def _cover(self, folders: Iterable[str], files: Iterable[str]) -> None:
        new_folders, new_files = set(folders) - self._folders, set(files) - self._given
        self._folders |= new_folders
        self._given |= new_files
        self._watcher.cover(sorted(new_folders, key=len))
        self._stamps = self._look(new_folders, new_files) | self._stamps

    def _cover_linked(self) -> None:
        """Only a round shows that this is needed, so what has changed since it began is left to be found."""
        known = self._stamps
        self._cover(_folders_below(self._linked), self._linked)
        self._stamps = {
            path: stamp
            for path, stamp in self._stamps.items()
            if path in known or not (stamp and self._began <= max(stamp[:2]) <= time.time_ns())
        }

    def _cover_project(self, skills: list[Skill], cwd: str) -> None:
        """All that a scratch copy is made from."""
        snapshot, requests = Snapshot(), list[RunRequest]()
        for skill in skills or [agent_for(snapshot, cwd)]:
            examples = read_examples(snapshot, skill).examples
            requests += [RunRequest(skill), *(request_for(snapshot, skill, example) for example in examples)]
        given = [snapshot.real(path) for it in requests for path in (*it.fixtures.values(), *it.attachments)]
        self._linked = []
        for needs in dict.fromkeys(shared_needs(snapshot, requests, self._user)):
            # With a guard, packages are linked, and so are watched only where they are used.
            blueprint, project = survey(needs._replace(has_guard=True)), snapshot.real(needs.project)
            folders = blueprint.whole | {it for it in blueprint.folders if paths.is_within(it, project)}
            self._cover(folders, given)
            items = (item for folder in blueprint.folders.values() for item in folder.values())
            self._linked += [
                snapshot.real(it.target) for it in items if it.kind == "outer link" and it.is_needed
            ]


def _folders_below(tops: list[str]) -> Iterator[str]:
    """Each top gets its own limit, so that packages cannot crowd out a shared folder."""
    for top in filter(os.path.isdir, tops):
        pending, count = [top], 0
        for folder in pending:
            yield folder
            names = names_to_copy(folder)
            if (count := count + len(names)) > SPARE_FILES:
                break
            pending += [paths.join(folder, name) for name in names if names[name] == disk.DIRECTORY]
