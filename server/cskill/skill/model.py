"""A skill's place on disk."""

import os
from typing import NamedTuple

from cskill import paths
from cskill.skill import contract
from cskill.skill.descriptor import Descriptor, parse_descriptor
from cskill.workspace.snapshot import Snapshot


class Skill(NamedTuple):
    folder: str
    kind: str = "cskill"
    """A key of `contract.KINDS`."""
    descriptor_name: str = contract.DESCRIPTOR
    """As spelled on disk, which may be a name that the runtime ignores."""

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    @property
    def descriptor_path(self) -> str:
        return paths.join(self.folder, self.descriptor_name)

    @property
    def is_code(self) -> bool:
        return self.kind == "cskill"

    @property
    def is_recognised(self) -> bool:
        """Whether the descriptor has the very name that the runtime looks for."""
        return self.descriptor_name == contract.KINDS[self.kind].descriptor

    def path(self, relative: str) -> str:
        return paths.join(self.folder, relative)


def read_descriptor(snapshot: Snapshot, skill: Skill) -> Descriptor:
    """An unreadable descriptor is empty, as it is to the runtime."""
    path = skill.descriptor_path
    return snapshot.memo(("descriptor", path), lambda: parse_descriptor(snapshot.text(path) or ""))


def find_entry(snapshot: Snapshot, skill: Skill) -> str | None:
    """The one of `contract.ENTRIES` that would be loaded."""
    return next((entry for entry in contract.ENTRIES if snapshot.is_file(skill.path(entry))), None)


def skills_root(folder: str) -> str | None:
    """The nearest `skills` folder above a skill's folder."""
    head, found, _ = folder.rpartition(f"{os.sep}{contract.SKILLS_FOLDER}{os.sep}")
    return head + found[:-1] if found else None


def folder_above(folder: str, name: str) -> str | None:
    """How a folder of this name above a skill's folder is spelled, in whatever letter case."""
    return next((part for part in folder.split(os.sep)[-2::-1] if part.lower() == name.lower()), None)


def start_folder(folder: str) -> str:
    """Where an agent that finds this skill would be started."""
    return os.path.dirname(skills_root(folder) or folder)
