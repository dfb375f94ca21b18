"""What gets installed with a skill: its own folder, or the whole plugin that it is part of."""

import os
from typing import NamedTuple

from cskill.base import paths
from cskill.files.snapshot import Snapshot
from cskill.skills.ignores import repository_root
from cskill.skills.model import Skill, agent_folder

PLUGIN_MANIFEST = ".claude-plugin/plugin.json"


class Installation(NamedTuple):
    top: str
    """The folder that is copied whole. Nothing outside it comes along."""
    is_plugin: bool = False
    project: str | None = None
    """For a skill in a coding agent's folder: the project or home folder in which it is already installed."""


def installation_of(snapshot: Snapshot, skill: Skill) -> Installation:
    return snapshot.memo(("installation", skill.folder), lambda: _find(snapshot, skill.folder))


def _find(snapshot: Snapshot, folder: str) -> Installation:
    searched = agent_folder(folder)
    project = searched and os.path.dirname(os.path.dirname(searched))
    limit = searched or repository_root(snapshot, folder)
    for above in paths.ancestors(folder):
        if snapshot.is_file(paths.join(above, PLUGIN_MANIFEST)):
            return Installation(above, True, project)
        if above == limit:
            break
    return Installation(folder, False, project)
