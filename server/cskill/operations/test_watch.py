"""Between the rounds of a watched test: waits for edits, and says which examples they can affect."""

import os
import re
import stat
import threading
import time
from typing import Self

from cskill.base import paths
from cskill.execution.request import RunRequest
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.files.watching.watcher import Watcher
from cskill.operations.test import Selection
from cskill.scratch.survey import survey
from cskill.settings.user import UserSettings
from cskill.skills.discovery import agent_for, usual_start
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.testing.affected import ChangedPath, affected_examples
from cskill.testing.needs import needs_of
from cskill.testing.requests import request_for
from cskill.testing.results import ExampleResult, SkillResults

_QUIET = 0.1
"""Seconds to wait for the rest of a save."""
_EDITORS_OWN = re.compile(r"(~|\.sw[a-p]|\.tmp|___jb_\w+___)$|^(\.#|#|4913$|\.DS_Store$)")


class TestWatch:
    def __init__(self, outputs: list[str], user: UserSettings) -> None:
        """`outputs` are the files that the test itself writes."""
        self._user = user
        self._outputs = {os.path.realpath(path) for path in outputs}
        # Output that is sent to a file in the project would start round after round.
        self._logs = {status.st_ino for status in map(os.fstat, (1, 2)) if stat.S_ISREG(status.st_mode)}
        self._has_changes = threading.Event()
        self._watcher = Watcher(self._has_changes.set)
        self._folders: set[str] = set()
        self._stamps: dict[str, disk.Stamp] = {}
        self._edits: list[ChangedPath] = []
        self._latest: dict[Skill, dict[str, ExampleResult]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.close()

    def begin_round(self, selection: Selection, cwd: str) -> dict[Skill, list[str]]:
        """What to run now. Edits from here on count for the next round."""
        snapshot = Snapshot()
        added = (
            self._folders_of(snapshot, [*selection.chosen, *selection.without_examples], cwd) - self._folders
        )
        self._folders |= added
        self._watcher.cover(sorted(added, key=len))
        self._stamps |= self._look(added)
        due, earlier, self._latest = {}, self._latest, {}
        for skill, names in selection.chosen.items():
            latest = earlier.get(skill, {})
            due[skill] = affected_examples(skill, names, latest, self._edits) if names else []
            self._latest[skill] = {
                name: latest[name] for name in names if name in latest and name not in due[skill]
            }
        self._edits = []
        return due

    def with_earlier(self, ran: list[SkillResults]) -> list[SkillResults]:
        """With the results that still stand, so that an earlier failure is not forgotten."""
        for results in ran:
            self._latest[results.skill] |= {result.example.name: result for result in results.results}
        return [it._replace(results=tuple(self._latest[it.skill].values())) for it in ran]

    def wait(self) -> list[str]:
        """Returns the paths that changed."""
        while True:
            # On Windows, only a wait with a time-out can be interrupted.
            if not self._has_changes.wait(1):
                continue
            time.sleep(_QUIET)
            self._has_changes.clear()
            self._watcher.take()
            before, self._stamps = self._stamps, self._look(self._folders)
            edits = [
                ChangedPath(path, (path in before) != (path in self._stamps))
                for path in sorted(before | self._stamps)
                if before.get(path, ()) != self._stamps.get(path, ())
            ]
            if edits:
                self._edits += edits
                return [edit.path for edit in edits]

    def _look(self, folders: set[str]) -> dict[str, disk.Stamp]:
        stamps = {}
        for folder in folders:
            self._watcher.watch(folder, listed=True)
            listing = disk.listing(folder)
            for name, file_type in {} if isinstance(listing, disk.Unreadable) else listing.items():
                path = paths.join(folder, name)
                if (
                    not _EDITORS_OWN.search(name)
                    and name not in (".git", "__pycache__")
                    and path not in self._outputs
                ):
                    self._watcher.watch(path)
                    stamp = None if file_type == disk.DIRECTORY else disk.stamp(path)
                    stamps[path] = None if stamp and stamp[3] in self._logs else stamp
        return stamps

    def _folders_of(self, snapshot: Snapshot, skills: list[Skill], cwd: str) -> set[str]:
        """All that a scratch copy is made from."""
        by_start: dict[str, list[RunRequest]] = {}
        for skill in skills or [agent_for(snapshot, cwd)]:
            examples = read_examples(snapshot, skill).examples
            requests = [RunRequest(skill), *(request_for(snapshot, skill, example) for example in examples)]
            by_start.setdefault(usual_start(snapshot, skill), []).extend(requests)
        folders: set[str] = set()
        for requests in by_start.values():
            needs = needs_of(snapshot, requests, self._user)
            given = [
                path for request in requests for path in (*request.fixtures.values(), *request.attachments)
            ]
            # Packages that a copy holds only for want of a guard are not watched.
            blueprint = survey(needs._replace(folders=(*needs.folders, *given), has_guard=True))
            project = snapshot.real(needs.project)
            folders |= blueprint.whole | {it for it in blueprint.folders if paths.is_within(it, project)}
            folders |= {os.path.dirname(snapshot.real(path)) for path in given if snapshot.is_file(path)}
        return folders
