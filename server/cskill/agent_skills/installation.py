"""What gets installed with a skill: its own folder, or the whole plugin that loads it."""

from typing import NamedTuple

from cskill.agent_skills.collection import why_not_offered
from cskill.agent_skills.plugins import plugins_of
from cskill.agent_skills.searching import outer_skill
from cskill.files.snapshot import Snapshot
from cskill.skills.model import Skill, agent_folder, project_of


class Installation(NamedTuple):
    top: str
    """The folder that is copied whole. Nothing outside it comes along.

    For a skill that only comes as a part of another skill, that is the outer one's folder or plugin.
    """
    is_plugin: bool = False
    project: str | None = None
    """For a skill in a coding agent's folder: the project or home folder in which it is already installed."""


def installation_of(snapshot: Snapshot, skill: Skill) -> Installation:
    searched = agent_folder(skill.folder)
    project = searched and project_of(searched)
    if plugins := plugins_of(snapshot, skill.folder):
        return Installation(plugins[0].top, True, project)
    outer = outer_skill(snapshot, skill.folder)
    if outer and (searched or why_not_offered(snapshot, skill.folder)):
        return installation_of(snapshot, skill._replace(folder=outer))
    return Installation(skill.folder, False, project)
