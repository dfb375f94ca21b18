"""The skills that an agent would register, found as the library finds them rather than as `check` does.

Few skills ask about other skills, so nothing is searched until one does. The Node child has to answer
`getSkills()` synchronously, and so runs this module as a program.
"""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.contract.runtime import Runtime
from cskill.files.snapshot import Snapshot
from cskill.skills.descriptor import read_descriptor
from cskill.skills.library import choose_runtime, find_entry
from cskill.skills.model import Skill, former_root, skills_root
from cskill.skills.registry import Registry, registered_at, registered_in
from cskill.skills.trees import folders_below, subfolders


class AgentScope(NamedTuple):
    """All that decides which skills there are."""

    skill: Skill
    """The skill that was asked for. It is always registered, and wins over others of its name."""
    start_dir: str
    cwd: str
    runtime: str
    roots: Sequence[str] = ()
    """Folders that the host registers itself."""


class Catalogue:
    def __init__(self, scope: AgentScope) -> None:
        self._snapshot = Snapshot()
        self._runtime = choose_runtime(self._snapshot, scope.skill, scope.runtime).runtime
        self._by_long_name: dict[str, Skill] = {}
        self._registry = Registry(self._runtime)
        asked_for = [] if scope.skill.is_agent else [scope.skill]
        for skill in (
            *self._discovered(scope),
            *host_skills(self._snapshot, scope, self._runtime),
            *asked_for,
        ):
            self._by_long_name[record_name(self._snapshot, skill, self._runtime)] = skill
            self._registry.register(self._snapshot, skill)

    def named(self, name: str) -> Skill | None:
        return self._registry.named(name)

    @property
    def skills(self) -> list[Skill]:
        return list(self._by_long_name.values())

    @property
    def names(self) -> list[str]:
        return [skill.name for skill in self._by_long_name.values()]

    def to_json(self) -> dict[str, Any]:
        """Records by descriptor; `listed` and `aliases` refer to them."""
        skills = {*self._by_long_name.values(), *self._registry.by_name.values()}
        return {
            "records": {
                skill.descriptor_path: record_of(self._snapshot, skill, self._runtime) for skill in skills
            },
            "listed": [skill.descriptor_path for skill in self._by_long_name.values()],
            "aliases": {alias: skill.descriptor_path for alias, skill in self._registry.by_name.items()},
        }

    def _discovered(self, scope: AgentScope) -> Iterator[Skill]:
        parent = os.path.dirname(scope.skill.folder)
        in_a_root = scope.skill.is_agent or skills_root(scope.skill.folder) is not None
        roots: list[str] = []
        searches = {profile.searches for profile in self._runtime.profiles}
        if "upward" in searches:
            above = [folder for start in (scope.start_dir, scope.cwd) for folder in paths.ancestors(start)]
            roots += [paths.join(folder, contract.SKILLS_FOLDER) for folder in above]
        if "downward" in searches:
            # The parent of a stray skill may be a home folder, which is too much to search.
            guessed = not in_a_root and scope.start_dir == parent
            below = [scope.start_dir] if guessed else self._folders_below(scope.start_dir)
            downward = [paths.join(folder, contract.SKILLS_FOLDER) for folder in below]
            roots = [root for root in roots if root not in downward] + downward
        if not in_a_root and (former := former_root(scope.skill.folder)):
            roots.append(former)
        for root in dict.fromkeys(roots):
            yield from registered_in(self._snapshot, root, self._runtime)
        if not in_a_root:
            for folder in subfolders(self._snapshot, parent):
                yield from registered_at(self._snapshot, folder, self._runtime)

    def _folders_below(self, start: str) -> list[str]:
        folders = folders_below(self._snapshot, start)
        return [folder for folder in folders if contract.SKILLS_FOLDER in self._snapshot.names(folder)]


def host_skills(snapshot: Snapshot, scope: AgentScope, runtime: Runtime) -> list[Skill]:
    return [skill for root in scope.roots for skill in registered_in(snapshot, root, runtime)]


def record_name(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> str:
    """Under `any`, as the newest version names it."""
    title = read_descriptor(snapshot, skill).title
    return runtime.profiles[-1].long_name(skill.name, title, skill.traits.record_type)


def record_of(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> dict[str, Any]:
    """What `getSkillRecord` returns."""
    parsed = read_descriptor(snapshot, skill)
    data = snapshot.read(skill.descriptor_path)
    descriptor = {
        "name": parsed.title or skill.name,
        "rawContent": data.decode(errors="replace") if isinstance(data, bytes) else "",
        "sections": parsed.sections,
    }
    record: dict[str, Any] = {
        "name": record_name(snapshot, skill, runtime),
        "type": skill.traits.record_type,
        "shortName": skill.name,
        "skillDir": skill.folder,
        "filePath": skill.descriptor_path,
        "descriptor": descriptor,
        "preparedConfig": None,
        "isInternal": False,
    }
    has_state = runtime.first_with(lambda profile: profile.records_have_state)
    if has_state:
        record["enabled"] = True
    if has_state and skill.traits.has_code:
        has_specs = snapshot.is_dir(skill.path(contract.SPECS_FOLDER))
        record["preparedConfig"] = {
            **descriptor,
            "type": record["type"],
            "skillDir": skill.folder,
            "hasSpecs": has_specs,
            "needsGeneration": has_specs and find_entry(snapshot, skill) is None,
        }
    return record


def main() -> None:
    skill, *rest = json.loads(sys.argv[1])
    json.dump(Catalogue(AgentScope(Skill(*skill), *rest)).to_json(), sys.stdout)
