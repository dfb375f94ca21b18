"""The other skills that one skill can name, or clash with."""

import os
from functools import cached_property
from os.path import commonpath
from typing import Literal, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.contract.profile import Profile
from cskill.contract.runtime import ANY, Runtime, runtime_of
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import discover, project_root
from cskill.skills.model import Skill, project_of, skills_root
from cskill.skills.registry import names_of, registered_in

Index = dict[str, list[Skill]]
"""The skills that answer to each normalised name."""


class IndexScope(NamedTuple):
    extent: Literal["project", "root", "coding agents"]
    folder: str
    runtime: Runtime


def index_of(snapshot: Snapshot, scope: IndexScope) -> Index:
    def build() -> Index:
        if scope.extent == "coding agents":
            from cskill.agent_skills.names import names_in

            return names_in(snapshot, scope.folder)
        if scope.extent == "project":
            skills = discover(snapshot, scope.folder)
        else:
            skills = registered_in(snapshot, scope.folder, scope.runtime, one_a_folder=True)
        index: Index = {}
        for skill in skills:
            if scope.runtime.reads(skill.traits.descriptor):
                for name in names_of(snapshot, skill, scope.runtime):
                    index.setdefault(name, []).append(skill)
        return index

    return snapshot.memo(scope, build, is_lasting=True)


class OtherSkills:
    def __init__(self, snapshot: Snapshot, skill: Skill, runtime: Runtime) -> None:
        self._snapshot = snapshot
        self._skill = skill
        self._runtime = runtime
        self.consulted: dict[IndexScope, Index] = {}
        """What the answers so far rest on."""

    @cached_property
    def skills(self) -> list[Skill]:
        """Those of the whole project, wherever its agents may be started."""
        return sorted({skill for skills in self._project.values() for skill in skills})

    def named(self, name: str) -> list[Skill]:
        """The nearest comes first."""
        found = self._project.get(contract.normalise_name(name), [])
        if len(found) < 2:
            return found
        return sorted(found, key=lambda skill: -len(commonpath([skill.folder, self._skill.folder])))

    def named_in_any_version(self, name: str) -> list[Skill]:
        scope = IndexScope("project", project_root(self._snapshot, self._skill), ANY)
        return self._index(scope).get(contract.normalise_name(name), [])

    def rivals(self) -> dict[Skill, str]:
        """The skills that any agent which finds this one finds too, under a name that both have."""
        root = skills_root(self._skill.folder)
        if root is None:
            return {}
        runtime = self._clash_runtime()
        names = sorted(names_of(self._snapshot, self._skill, runtime), key=len)
        if self._skill not in self._index(IndexScope("root", root, runtime)).get(
            names[0] if names else "", ()
        ):
            return {}
        rivals: dict[Skill, str] = {}
        for outer in self._roots():
            index = self._index(IndexScope("root", outer, runtime))
            for name in names:
                for other in index.get(name, ()):
                    rivals.setdefault(other, name)
        del rivals[self._skill]
        return rivals

    def registered_as(self, name: str, profile: Profile) -> list[Skill]:
        """This skill and its rivals for a name, in the order of registration. The last one has the name."""
        indexes = (self._index(IndexScope("root", root, self._clash_runtime())) for root in self._roots())
        skills = [skill for index in indexes for skill in index.get(name, ())]
        # One `skills` folder can lie in another, and then its skills are registered twice.
        skills = list(dict.fromkeys(reversed(skills)))[::-1]
        if profile.searches == "downward":
            skills.sort(key=lambda skill: (skills_root(skill.folder) or "").count(os.sep))
        return skills

    def rivals_for_coding_agents(self, root: str) -> dict[str, list[Skill]]:
        """By `host/name`, the other skills that a host takes for this one."""
        from cskill.agent_skills.names import keys_of

        index = self._index(IndexScope("coding agents", project_of(root), self._runtime))
        own = self._snapshot.real(self._skill.descriptor_path)
        found = {
            # A folder of the same name is this skill's copy for another agent.
            key: [
                other
                for other in index.get(key, ())[:12]
                if other.name != self._skill.name and self._snapshot.real(other.descriptor_path) != own
            ]
            for key in keys_of(self._snapshot, self._skill)
        }
        return {key: others for key, others in found.items() if others}

    def _clash_runtime(self) -> Runtime:
        """A clash is certain only under the profile that gives a skill the fewest names."""
        return runtime_of(min(self._runtime.profiles, key=lambda profile: profile.answers_to_title))

    def _roots(self) -> list[str]:
        """This skill's `skills` folder, and then those of the folders above it."""
        root = skills_root(self._skill.folder) or self._skill.folder

        def find() -> list[str]:
            top = project_root(self._snapshot, self._skill)
            above = [it for it in paths.ancestors(os.path.dirname(root)) if paths.is_within(it, top)]
            return [root, *(paths.join(folder, contract.SKILLS_FOLDER) for folder in above[1:])]

        return self._snapshot.memo(("roots", root), find)

    @cached_property
    def _project(self) -> Index:
        return self._index(IndexScope("project", project_root(self._snapshot, self._skill), self._runtime))

    def _index(self, scope: IndexScope) -> Index:
        self.consulted[scope] = index_of(self._snapshot, scope)
        return self.consulted[scope]
