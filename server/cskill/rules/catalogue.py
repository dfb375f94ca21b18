"""The other skills that one skill can name, or clash with."""

import os
from os.path import commonpath
from typing import Literal, NamedTuple

from cskill import paths
from cskill.skill import contract
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill, skills_root
from cskill.workspace.discovery import discover, names_of, project_root, registered_in
from cskill.workspace.snapshot import Snapshot

Index = dict[str, list[Skill]]
"""The skills that answer to each normalised name."""


class Scope(NamedTuple):
    extent: Literal["project", "root"]
    folder: str
    runtime: Runtime


def index_of(snapshot: Snapshot, scope: Scope) -> Index:
    def build() -> Index:
        search = discover if scope.extent == "project" else registered_in
        index: Index = {}
        for skill in search(snapshot, scope.folder):
            if scope.runtime == "any" or scope.runtime in contract.KINDS[skill.kind].generations:
                for name in names_of(snapshot, skill, scope.runtime):
                    index.setdefault(name, []).append(skill)
        return index

    return snapshot.memo(scope, build)


class Catalogue:
    def __init__(self, snapshot: Snapshot, skill: Skill, runtime: Runtime) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._runtime = runtime
        self.consulted: dict[Scope, Index] = {}
        """What the answers so far rest on."""

    @property
    def skills(self) -> list[Skill]:
        """Those of the whole project, wherever its agents may be started."""
        return sorted({skill for skills in self._project().values() for skill in skills})

    def named(self, name: str) -> list[Skill]:
        """The nearest comes first."""
        found = self._project().get(contract.normalise_name(name), [])
        return sorted(found, key=lambda skill: -len(commonpath([skill.folder, self._skill.folder])))

    def rivals(self) -> dict[Skill, str]:
        """The skills that any agent which finds this one finds too, under a name that both have."""
        root = skills_root(self._skill.folder)
        if root is None:
            return {}
        # Only folder names clash in both generations.
        runtime: Runtime = "recursive" if self._runtime == "recursive" else "main"
        names = sorted(names_of(self._snapshot, self._skill, runtime), key=len)
        if self._skill not in self._index(Scope("root", root, runtime)).get(names[0] if names else "", ()):
            return {}
        rivals: dict[Skill, str] = {}
        for outer in self._snapshot.memo(("roots", root), lambda: self._roots_from(root)):
            index = self._index(Scope("root", outer, runtime))
            for name in names:
                for other in index.get(name, ()):
                    rivals.setdefault(other, name)
        del rivals[self._skill]
        return rivals

    def _roots_from(self, root: str) -> list[str]:
        top = project_root(self._snapshot, self._skill)
        above = [folder for folder in paths.ancestors(os.path.dirname(root)) if paths.is_within(folder, top)]
        return [root, *(paths.join(folder, contract.SKILLS_FOLDER) for folder in above[1:])]

    def _project(self) -> Index:
        return self._index(Scope("project", project_root(self._snapshot, self._skill), self._runtime))

    def _index(self, scope: Scope) -> Index:
        self.consulted[scope] = index_of(self._snapshot, scope)
        return self.consulted[scope]
