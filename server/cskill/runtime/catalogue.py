"""The skills that an agent would register, found as the library finds them rather than as `check` does.

Few skills ask about other skills, so nothing is searched until one does. The Node host has to answer
`getSkills()` synchronously, and so runs this module as a program.
"""

import json
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from cskill import paths
from cskill.skill import contract
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill, find_entry, read_descriptor, skills_root
from cskill.workspace import disk
from cskill.workspace.snapshot import Snapshot


class Scope(NamedTuple):
    """All that decides which skills there are."""

    folder: str
    """The skill that was asked for. It is always registered, and wins over others of its name."""
    start_dir: str
    cwd: str
    runtime: Runtime


class Catalogue:
    def __init__(self, scope: Scope) -> None:
        self._snapshot = Snapshot()
        self._runtime = scope.runtime
        self._by_long_name: dict[str, Skill] = {}
        self._by_alias: dict[str, Skill] = {}
        for skill in (*self._discovered(scope), Skill(scope.folder)):
            title = read_descriptor(self._snapshot, skill).title
            self._by_long_name[record_name(self._snapshot, skill, scope.runtime)] = skill
            self._by_alias |= dict.fromkeys(
                contract.aliases(skill.name, title, skill.kind, scope.runtime), skill
            )

    def named(self, name: str) -> Skill | None:
        return self._by_alias.get(contract.normalise_name(name))

    @property
    def names(self) -> list[str]:
        return [skill.name for skill in self._by_long_name.values()]

    def to_json(self) -> dict[str, Any]:
        """Records by descriptor; `listed` and `aliases` refer to them."""
        skills = {*self._by_long_name.values(), *self._by_alias.values()}
        return {
            "records": {
                skill.descriptor_path: record_of(self._snapshot, skill, self._runtime) for skill in skills
            },
            "listed": [skill.descriptor_path for skill in self._by_long_name.values()],
            "aliases": {alias: skill.descriptor_path for alias, skill in self._by_alias.items()},
        }

    def _discovered(self, scope: Scope) -> Iterator[Skill]:
        in_a_root = skills_root(scope.folder) is not None
        roots: list[str] = []
        if scope.runtime != "main":
            above = [folder for start in (scope.start_dir, scope.cwd) for folder in paths.ancestors(start)]
            roots += [paths.join(folder, contract.SKILLS_FOLDER) for folder in above]
        if scope.runtime != "recursive":
            # The parent of a stray skill may be a home folder, which is too much to search.
            guessed = not in_a_root and scope.start_dir == os.path.dirname(scope.folder)
            below = [scope.start_dir] if guessed else self._folders_below(scope.start_dir)
            downward = [paths.join(folder, contract.SKILLS_FOLDER) for folder in below]
            roots = [root for root in roots if root not in downward] + downward
        for root in dict.fromkeys(roots):
            yield from self._skills_under(root)
        if not in_a_root:
            for folder in self._subfolders(os.path.dirname(scope.folder)):
                yield from self._skills_in(folder)

    def _folders_below(self, start: str) -> list[str]:
        folders = [start]
        for folder in folders:
            folders += [sub for sub in self._subfolders(folder) if os.path.basename(sub) != "node_modules"]
        return [folder for folder in folders if contract.SKILLS_FOLDER in self._snapshot.names(folder)]

    def _skills_under(self, root: str) -> Iterator[Skill]:
        pending = self._subfolders(root)[::-1]
        while pending:
            folder = pending.pop()
            skills = self._skills_in(folder)
            yield from skills
            if not skills:
                pending += self._subfolders(folder)[::-1]

    def _skills_in(self, folder: str) -> list[Skill]:
        return [
            Skill(folder, kind.name, kind.descriptor)
            for kind in contract.KINDS.values()
            if set(kind.generations) & set(contract.generations(self._runtime))
            and self._snapshot.is_file(paths.join(folder, kind.descriptor))
        ]

    def _subfolders(self, folder: str) -> list[str]:
        names = self._snapshot.names(folder)
        return [paths.join(folder, name) for name in sorted(names) if names[name] == disk.DIRECTORY]


def record_name(snapshot: Snapshot, skill: Skill, runtime: Runtime) -> str:
    return contract.long_name(skill.name, read_descriptor(snapshot, skill).title, skill.kind, runtime)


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
        "type": contract.KINDS[skill.kind].record_type,
        "shortName": skill.name,
        "skillDir": skill.folder,
        "filePath": skill.descriptor_path,
        "descriptor": descriptor,
        "preparedConfig": None,
        "isInternal": False,
    }
    if runtime != "recursive":
        record["enabled"] = True
    if runtime != "recursive" and skill.is_code:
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
    json.dump(Catalogue(Scope(*json.loads(sys.argv[1]))).to_json(), sys.stdout)
