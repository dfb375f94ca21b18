"""A skill's place on disk."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.contract.coding_agents import AGENT_FOLDERS
from cskill.skills.kind import WHOLE_AGENT, Kind, kinds

WORKING_FOLDER = "C:\\cskill-work" if os.name == "nt" else "/cskill-work"
"""Only a scratch copy has it, for the commands of a `SKILL.md` that belongs to no project."""


class Skill(NamedTuple):
    folder: str
    kind: str = "cskill"
    """A key of `kinds()`."""
    descriptor_name: str = contract.DESCRIPTOR
    """As spelled on disk, which may be a name that the runtime ignores."""

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    @property
    def descriptor_path(self) -> str:
        return paths.join(self.folder, self.descriptor_name)

    @property
    def traits(self) -> Kind:
        return WHOLE_AGENT if self.is_agent else kinds()[self.kind]

    @property
    def is_agent(self) -> bool:
        return self.kind == WHOLE_AGENT.name

    @property
    def is_recognised(self) -> bool:
        """Whether the descriptor has the very name that the runtime looks for."""
        return self.descriptor_name == self.traits.descriptor

    def path(self, relative: str) -> str:
        return paths.join(self.folder, relative)


def whole_agent(start: str) -> Skill:
    """Stands for the agent that is started in this folder."""
    return Skill(paths.join(start, contract.SKILLS_FOLDER), WHOLE_AGENT.name, WHOLE_AGENT.descriptor)


def skills_root(folder: str) -> str | None:
    """The nearest `skills` folder above a skill's folder."""
    head, found, _ = folder.rpartition(f"{os.sep}{contract.SKILLS_FOLDER}{os.sep}")
    return head + found[:-1] if found else None


def agents_of(skills: Iterable[Skill]) -> list[Skill]:
    """The whole agent of each `skills` folder that holds one of them."""
    roots = {skills_root(skill.folder) for skill in skills}
    return [whole_agent(os.path.dirname(root)) for root in sorted(filter(None, roots))]


def agent_folder(folder: str) -> str | None:
    """The coding agent's folder, such as `.claude/skills`, that is or holds a skill's folder."""
    steps = folder.split(os.sep)
    for end in range(len(steps), 1, -1):
        if f"{steps[end - 2]}/{steps[end - 1]}" in AGENT_FOLDERS:
            return os.sep.join(steps[:end])
    return None


def project_of(searched: str) -> str:
    """The project, or the home folder, that has this coding agent's folder."""
    return os.path.dirname(os.path.dirname(searched))


def last_two_steps(folder: str) -> str:
    """As a coding agent's folder is named, such as `.claude/skills`."""
    return "/".join(folder.split(os.sep)[-2:])


def folder_above(folder: str, name: str) -> str | None:
    """How a folder of this name above a skill's folder is spelled, in whatever letter case."""
    return next((part for part in folder.split(os.sep)[-2::-1] if part.lower() == name.lower()), None)


def former_root(folder: str) -> str | None:
    """The nearest folder above a skill's that has the former name of `skills`."""
    name = folder_above(folder, contract.FORMER_SKILLS_FOLDER)
    return name and folder.rpartition(f"{os.sep}{name}{os.sep}")[0] + os.sep + name


def start_folder(folder: str) -> str:
    """Where an agent that finds this skill would be started."""
    return os.path.dirname(skills_root(folder) or former_root(folder) or folder)
