"""Finds a program that a setting names."""

import os

from cskill.settings.user import UserSettings


def find_program(name: str, user: UserSettings) -> str | None:
    """Unlike `shutil.which`, never looks in the working folder, where a workspace could plant a program."""
    if os.path.dirname(name):
        candidates = [os.path.abspath(name)]
    else:
        folders = user.environment.get("PATH", "").split(os.pathsep)
        candidates = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    suffixes = (".exe", ".cmd", "") if os.name == "nt" else ("",)
    programs = (candidate + suffix for candidate in candidates for suffix in suffixes)
    return next((path for path in programs if os.path.isfile(path) and os.access(path, os.X_OK)), None)
