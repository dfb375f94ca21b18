"""Finds a program that a setting names."""

import os
import re

from cskill.settings.user import UserSettings


def find_program(name: str, user: UserSettings) -> str | None:
    """Unlike `shutil.which`, never looks in the working folder, where a workspace could plant a program."""
    programs = places_of(name, user)
    return next((path for path in programs if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def places_of(name: str, user: UserSettings) -> list[str]:
    """Where a program may be, in the order of looking."""
    if os.path.dirname(name):
        candidates = [os.path.abspath(name)]
    else:
        folders = user.environment.get("PATH", "").split(os.pathsep)
        candidates = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    suffixes = (".exe", ".cmd", "") if os.name == "nt" else ("",)
    return [candidate + suffix for candidate in candidates for suffix in suffixes]


def is_shim(program: str, name: str) -> bool:
    """Version managers put a script in a program's place, or a link to a program of their own."""
    real = os.path.realpath(program)
    if not re.fullmatch(rf"{name}(js|[\d.]*t?)(\.exe)?", os.path.basename(real)) or "volta" in real.lower():
        return True
    try:
        with open(real, "rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return True
