"""What a `SKILL` argument means. It is the same in every command."""

import os
from collections.abc import Iterable

from cskill import contract
from cskill.base import paths
from cskill.base.advice import Wording
from cskill.base.errors import UsageError
from cskill.base.text import did_you_mean
from cskill.contract.runtime import ANY
from cskill.files.letter_case import as_on_disk
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import discover, home_of, identity, owner_of, project_root, skills_in
from cskill.skills.ignores import repository_root
from cskill.skills.model import Skill
from cskill.skills.registry import names_of


class Selector:
    """An argument is a folder of skills, a path inside one skill, or a name that a skill answers to."""

    def __init__(self, snapshot: Snapshot, cwd: str, wording: Wording) -> None:
        self.snapshot = snapshot
        self.cwd = cwd
        self._wording = wording

    def path_of(self, argument: str) -> str:
        return as_on_disk(self.snapshot, os.path.normpath(os.path.join(self.cwd, argument)))

    def all(self, arguments: Iterable[str]) -> list[Skill]:
        """Each skill once, sorted. A folder may hold none."""
        found: dict[tuple[str, str], Skill] = {}
        for argument in arguments:
            for skill in self._below(argument) or self._one_or_none(argument):
                found.setdefault(identity(self.snapshot, skill), skill)
        return sorted(found.values())

    def some(self, argument: str) -> list[Skill]:
        """For a command that must not pass in silence because its argument chose nothing."""
        return self._below(argument) or [self.one(argument)]

    def one(self, argument: str) -> Skill:
        for skill in self._one_or_none(argument):
            return skill
        raise UsageError(f"{argument} is not a skill: it has no {contract.DESCRIPTOR}.")

    def _below(self, argument: str) -> list[Skill]:
        path = self.path_of(argument)
        if not self.snapshot.is_dir(path):
            return []
        if error := self.snapshot.listing_error(path):
            raise UsageError(f"Cannot read the folder {argument}: {error.reason}.")
        return discover(self.snapshot, path)

    def _one_or_none(self, argument: str) -> list[Skill]:
        snapshot, path = self.snapshot, self.path_of(argument)
        may_be_name = argument not in (os.curdir, os.pardir) and not os.path.dirname(argument)
        is_plainly_path = skills_in(snapshot, path) or (snapshot.is_file(path) and owner_of(snapshot, path))
        if may_be_name and not is_plainly_path and (named := self._named(argument, self._nearby())):
            return [named]
        if snapshot.kind(path) is None:
            # A command is often run from a folder deep in its project.
            top = repository_root(snapshot, self.cwd) if may_be_name else None
            if top and (
                named := self._named(
                    argument, [it for it in discover(snapshot, top) if it.traits.is_skill_md]
                )
            ):
                return [named]
            raise UsageError(self._nothing_called(argument, may_be_name))
        if owner := owner_of(snapshot, path):
            return [owner]
        if snapshot.is_dir(path):
            return []
        raise UsageError(
            f"{argument} belongs to no skill. To choose the skills that load it, give their folder."
        )

    def _named(self, name: str, skills: list[Skill]) -> Skill | None:
        wanted = contract.normalise_name(name)
        matches = (
            [skill for skill in skills if skill.name == name]
            or [skill for skill in skills if wanted and contract.normalise_name(skill.name) == wanted]
            or [skill for skill in skills if wanted in names_of(self.snapshot, skill, ANY)]
        )
        matches = [skill for skill in matches if skill.traits.has_code] or matches
        matches = [skill for skill in matches if not self.snapshot.is_link(skill.folder)] or matches
        if len({home_of(self.snapshot, skill) for skill in matches}) > 1:
            folders = ", ".join(paths.relative(skill.folder, self.cwd) for skill in matches)
            raise UsageError(f"Several skills are called `{name}`: {folders}. Give the folder instead.")
        return min(matches, key=lambda skill: skill.traits.rank, default=None)

    def _nearby(self) -> list[Skill]:
        """From inside a skill, the names of its whole project count."""
        inside = owner_of(self.snapshot, self.cwd)
        return discover(self.snapshot, project_root(self.snapshot, inside) if inside else self.cwd)

    def _nothing_called(self, argument: str, may_be_name: bool) -> str:
        if not may_be_name:
            return f"There is no file or folder {argument}."
        hint = did_you_mean(argument, [skill.name for skill in self._nearby()])
        hint = hint or f" {self._wording.sentence('list skills')}."
        return f"There is no skill called `{argument}`, and no file or folder {argument}.{hint}"
