"""Which hosts would meet a `SKILL.md`, and whether they look where it lies."""

import os
from typing import NamedTuple

from cskill.agent_skills.collection import why_not_offered
from cskill.agent_skills.plugins import ANY_HOSTS_MANIFEST, plugins_of
from cskill.agent_skills.searching import outer_skill, why_missed
from cskill.base import paths
from cskill.contract.coding_agents import CODING_AGENTS, INSTALLER, CodingAgent
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings
from cskill.skills.model import Skill, agent_folder, last_two_steps, project_of

_AGENTS = [name for name in CODING_AGENTS if name != INSTALLER]


class Placement(NamedTuple):
    hosts: list[str]
    """Those in question. There may be none, as in the folder of an agent that cskill does not know."""
    overlooked: dict[str, str]
    """Those of them that never open the file, each with the reason."""


def place(snapshot: Snapshot, skill: Skill) -> Placement:
    def work_out() -> Placement:
        chosen = project_settings(snapshot, skill.folder).skill_hosts
        hosts = list(dict.fromkeys(chosen or _meeting(snapshot, skill)))
        reasons = {name: why_overlooked(snapshot, name, skill) for name in hosts}
        overlooked = {name: reason for name, reason in reasons.items() if reason}
        if overlooked and outer_skill(snapshot, skill.folder):
            # It is a part of the outer skill, unless it was put where the first host finds it.
            return Placement([] if hosts[0] in overlooked else [it for it in hosts if not reasons[it]], {})
        return Placement(hosts, overlooked)

    return snapshot.memo(("placement", skill), work_out)


def _meeting(snapshot: Snapshot, skill: Skill) -> list[str]:
    plugins = plugins_of(snapshot, skill.folder)
    if root := agent_folder(skill.folder):
        packaged = [plugin.host for plugin in plugins if paths.is_within(root, plugin.top)]
        return [name for name in _AGENTS if name in packaged or _searches(snapshot, name, root, skill)]
    offered = [] if why_not_offered(snapshot, skill.folder) else [INSTALLER]
    if any(plugin.manifest != ANY_HOSTS_MANIFEST for plugin in plugins):
        return [name for name in _AGENTS if any(plugin.host == name for plugin in plugins)] + offered
    outer = None if plugins or offered else outer_skill(snapshot, skill.folder)
    # Unless it only comes as a part of a plugin's skill, it waits to be copied into any agent's folder.
    return [] if outer and plugins_of(snapshot, outer) else _AGENTS + offered


def _searches(snapshot: Snapshot, name: str, root: str, skill: Skill) -> bool:
    host = CODING_AGENTS[name]
    return last_two_steps(root) in host.folders or _is_linked_for(snapshot, host, root, skill)


def _is_linked_for(snapshot: Snapshot, host: CodingAgent, root: str, skill: Skill) -> bool:
    """Projects often keep a skill once, and link it or its whole folder into each agent's own."""
    real = snapshot.real(skill.folder)
    return any(
        it != skill.folder and snapshot.real(it) == real for it in _namesakes(snapshot, host, root, skill)
    )


def _namesakes(snapshot: Snapshot, host: CodingAgent, root: str, skill: Skill) -> list[str]:
    project = project_of(root)
    others = (paths.join(project, f"{folder}/{skill.name}") for folder in host.folders)
    return [other for other in others if snapshot.is_dir(other)]


def why_overlooked(snapshot: Snapshot, name: str, skill: Skill) -> str | None:
    """None if the host opens the file, or would once the skill is copied to it."""
    host, root = CODING_AGENTS[name], agent_folder(skill.folder)
    plugins = [plugin for plugin in plugins_of(snapshot, skill.folder) if plugin.host == name]
    if not skill.is_recognised and (root or plugins):
        return f"the file must be called `{skill.traits.descriptor}`, in that letter case"
    if name == INSTALLER:
        return why_not_offered(snapshot, skill.folder)
    if root is None:
        return None
    if not host.follows_linked_file and snapshot.is_link(skill.descriptor_path):
        return f"its {skill.descriptor_name} is a symlink"
    if any(paths.is_within(root, plugin.top) for plugin in plugins):
        return None
    if last_two_steps(root) not in host.folders:
        if _namesakes(snapshot, host, root, skill):
            return None
        return f"it searches `{host.folders[0]}`, and not `{last_two_steps(root)}`"
    if host.loads_plugins_in_folder and any(
        it.manifest and os.path.dirname(it.top) == root for it in plugins
    ):
        return None
    first, _, rest = paths.relative(skill.folder, root).partition("/")
    if first.lower() == host.reserved_folder:
        return None if rest else f"it keeps the folder `{first}` for skills of its own"
    search = (
        host.search._replace(skips_hidden=False)
        if last_two_steps(root) in host.enters_hidden_in
        else host.search
    )
    reason = why_missed(snapshot, search, root, skill.folder)
    return None if reason is None or _is_linked_for(snapshot, host, root, skill) else reason
