"""Finds the user's Node."""

import os
from typing import NamedTuple

from cskill.contract import MINIMUM_NODE
from cskill.settings.programs import find_program
from cskill.settings.user import SettingError, UserSettings


class Node(NamedTuple):
    path: str
    origin: str


def find_node(user: UserSettings) -> Node | None:
    """None if there is no Node on `PATH`; a setting that names no program is an error."""
    setting = user.get("node")
    if setting is None:
        path = find_program("node", user)
        return Node(path, "PATH") if path else None
    path = find_program(os.path.expanduser(setting.value), user)
    if path is None:
        raise SettingError(
            f"Node was not found: {setting.origin} names {setting.value}, which is not a program",
            "Correct that setting, or remove it.",
        )
    return Node(path, setting.origin)


def require_node(user: UserSettings) -> Node:
    node = find_node(user)
    if node is None:
        raise SettingError("Node was not found on PATH", node_advice(user))
    return node


def node_advice(user: UserSettings) -> str:
    return "Install Node {}.{} or later, or set {} to its path.".format(*MINIMUM_NODE, user.name_of("node"))
