"""Which coding agents a `SKILL.md` is for, and whether they look where it lies."""

import os
from typing import NamedTuple

from cskill.base import paths
from cskill.base.text import count
from cskill.contract.coding_agents import CODING_AGENTS, CodingAgent
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings
from cskill.skills.model import Skill, agent_folder


class Placement(NamedTuple):
    hosts: list[str]
    """Those in question."""
    overlooked: dict[str, str]
    """Those of them that never open the file, each with the reason."""


def place(snapshot: Snapshot, skill: Skill) -> Placement:
    chosen = list(dict.fromkeys(project_settings(snapshot, skill.folder).skill_hosts))
    root = agent_folder(skill.folder)
    searching = [
        name for name, host in CODING_AGENTS.items() if root and _searches(snapshot, host, root, skill)
    ]
    # Elsewhere it waits to be installed, and inside another skill it is that skill's sample.
    if root is None or not searching or _is_inside_a_skill(snapshot, skill, root):
        hosts = chosen or list(CODING_AGENTS)
        reasons = {name: _misnamed(skill) for name in hosts if root}
    else:
        hosts = chosen or searching
        reasons = {name: _overlooks(snapshot, CODING_AGENTS[name], root, skill) for name in hosts}
    return Placement(hosts, {name: reason for name, reason in reasons.items() if reason})


def _searches(snapshot: Snapshot, host: CodingAgent, root: str, skill: Skill) -> bool:
    return _shown(root) in host.folders or _is_linked_for(snapshot, host, root, skill)


def _is_linked_for(snapshot: Snapshot, host: CodingAgent, root: str, skill: Skill) -> bool:
    """Projects often keep a skill once, and link it or its whole folder into each agent's own."""
    project, real = os.path.dirname(os.path.dirname(root)), snapshot.real(skill.folder)
    others = (paths.join(project, f"{folder}/{skill.name}") for folder in host.folders)
    return any(snapshot.is_dir(other) and snapshot.real(other) == real for other in others)


def _overlooks(snapshot: Snapshot, host: CodingAgent, root: str, skill: Skill) -> str | None:
    steps = [] if skill.folder == root else paths.relative(skill.folder, root).split("/")
    if misnamed := _misnamed(skill):
        return misnamed
    if not host.follows_linked_file and snapshot.is_link(skill.descriptor_path):
        return f"its {skill.descriptor_name} is a symlink"
    is_hidden = host.skips_hidden and any(step.startswith(".") for step in steps)
    if not is_hidden and _is_linked_for(snapshot, host, root, skill):
        return None
    if _shown(root) not in host.folders:
        project = os.path.dirname(os.path.dirname(root))
        copies = (paths.join(project, f"{folder}/{skill.name}") for folder in host.folders)
        if any(map(snapshot.is_dir, copies)):
            return None
        return f"it searches {' and '.join(f'`{folder}`' for folder in host.folders)}, not `{_shown(root)}`"
    if is_hidden:
        return "it passes over a folder whose name starts with a dot"
    if len(steps) > host.depth:
        return f"it looks only {count(host.depth, 'level')} below `{_shown(root)}`"
    return None if steps or host.reads_root else f"each skill needs a folder of its own in `{_shown(root)}`"


def _misnamed(skill: Skill) -> str | None:
    return (
        None
        if skill.is_recognised
        else f"the file must be called `{skill.traits.descriptor}`, in that letter case"
    )


def _is_inside_a_skill(snapshot: Snapshot, skill: Skill, root: str) -> bool:
    above = (
        it
        for it in paths.ancestors(os.path.dirname(skill.folder))
        if paths.is_within(os.path.dirname(it), root)
    )
    return any(snapshot.is_file(paths.join(folder, skill.traits.descriptor)) for folder in above)


def _shown(root: str) -> str:
    return "/".join(root.split(os.sep)[-2:])
