"""How `check` and `list` choose their skills."""

import argparse
import os

from cskill import paths
from cskill.check.checker import with_rule_names_checked
from cskill.errors import UsageError
from cskill.settings.node import find_node
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skill.contract import RUNTIMES
from cskill.skill.model import Skill
from cskill.workspace.discovery import owner_of, skills_for_paths, unlistable_folders
from cskill.workspace.snapshot import Snapshot


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["."], metavar="PATH", help="a folder to search, or any file of a skill"
    )
    parser.add_argument(
        "--runtime",
        choices=RUNTIMES,
        help="the generation of the library (default: cskill.toml, else the installed one, else any)",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")


def select_skills(
    snapshot: Snapshot, arguments: list[str], user: UserSettings
) -> tuple[list[Skill], list[str]]:
    """The skills, and notes on what could not be searched. Broken settings stop the command."""
    find_node(user)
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
