"""Finds the user's Node."""

import os
from typing import NamedTuple

from cskill.errors import UsageError
from cskill.settings.user import UserSettings
from cskill.skill.contract import MINIMUM_NODE

NODE_ADVICE = "Install Node {}.{} or later, or set CSKILL_NODE to its path.".format(*MINIMUM_NODE)


class Node(NamedTuple):
    path: str
    origin: str


def find_node(user: UserSettings) -> Node | None:
    """None if there is no Node on `PATH`; a setting that names no program is an error."""
    setting = user.get("node")
    if setting is None:
        path = _find_program("node", user)
        return Node(path, "PATH") if path else None
    path = _find_program(os.path.expanduser(setting.value), user)
    if path is None:
        raise UsageError(
            f"Node was not found: {setting.origin} names {setting.value}, which is not a program. "
            "Correct that setting, or remove it."
        )
    return Node(path, setting.origin)


def require_node(user: UserSettings) -> Node:
    node = find_node(user)
    if node is None:
        raise UsageError(f"Node was not found on PATH. {NODE_ADVICE}")
    return node


def _find_program(name: str, user: UserSettings) -> str | None:
    """Unlike `shutil.which`, never looks in the working folder, where a workspace could plant a `node`."""
    if os.path.dirname(name):
        candidates = [os.path.abspath(name)]
    else:
        folders = user.environment.get("PATH", "").split(os.pathsep)
        candidates = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    suffixes = (".exe", ".cmd", "") if os.name == "nt" else ("",)
    programs = (candidate + suffix for candidate in candidates for suffix in suffixes)
    return next((path for path in programs if os.path.isfile(path) and os.access(path, os.X_OK)), None)
