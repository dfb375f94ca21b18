"""The skills that a command's paths choose."""

import os

from cskill import paths
from cskill.check.checker import with_rule_names_checked
from cskill.errors import UsageError
from cskill.settings.project import project_settings
from cskill.skill.model import Skill
from cskill.workspace.discovery import owner_of, skills_for_paths, unlistable_folders
from cskill.workspace.snapshot import Snapshot


def select_skills(snapshot: Snapshot, arguments: list[str]) -> tuple[list[Skill], list[str]]:
    """The skills, and notes on what could not be searched. Broken settings stop the command."""
    skills = skills_for_paths(snapshot, arguments)
    notes = []
    places = list(map(os.path.abspath, arguments))
    for argument, path in zip(arguments, places, strict=True):
        if snapshot.is_dir(path):
            shown = (paths.relative(folder, os.getcwd()) for folder in unlistable_folders(snapshot, path))
            notes += [f"The folder {folder} cannot be read, so it was not searched." for folder in shown]
        elif owner_of(snapshot, path) is None:
            raise UsageError(
                f"{argument} belongs to no skill. To check the skills that load it, give their folder."
            )
    all_settings = (project_settings(snapshot, folder) for folder in (*places, *(s.folder for s in skills)))
    for settings in {settings.path: settings for settings in all_settings}.values():
        with_rule_names_checked(settings).valid()
    return skills, notes
