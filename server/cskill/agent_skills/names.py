"""The names under which a project's skills reach the coding agents that keep one skill of each name."""

import os

from cskill.agent_skills.bounded_yaml import TooLarge
from cskill.agent_skills.placement import place
from cskill.agent_skills.readings import Reading, read_as
from cskill.base import paths
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import skills_in
from cskill.skills.model import Skill


def keys_of(snapshot: Snapshot, skill: Skill) -> list[str]:
    """Each is `host/name`."""

    def read() -> list[str]:
        data, (hosts, overlooked) = snapshot.read(skill.descriptor_path), place(snapshot, skill)
        root = os.path.dirname(skill.folder).replace(os.sep, "/")
        keeping = [
            it
            for it in hosts
            if CODING_AGENTS[it].keeps_one_of_a_name
            and root.endswith(CODING_AGENTS[it].folders)
            and it not in overlooked
        ]
        try:
            readings = {host: read_as(host, data, skill.name) for host in keeping if isinstance(data, bytes)}
        except TooLarge:
            return []
        return [
            f"{host}/{reading.name}" for host, reading in readings.items() if isinstance(reading, Reading)
        ]

    return snapshot.memo(("names for coding agents", skill), read)


def names_in(snapshot: Snapshot, project: str) -> dict[str, list[Skill]]:
    index: dict[str, list[Skill]] = {}
    for folder in sorted({folder for host in CODING_AGENTS.values() for folder in host.folders}):
        root = paths.join(project, folder)
        for name in sorted(snapshot.names(root)):
            for skill in skills_in(snapshot, paths.join(root, name)):
                for key in keys_of(snapshot, skill) if skill.traits.is_skill_md else ():
                    index.setdefault(key, []).append(skill)
    return index
