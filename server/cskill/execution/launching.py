"""The command and the variables with which a skill's process starts."""

import json
import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from cskill.base.errors import UsageError
from cskill.files.snapshot import Snapshot
from cskill.settings.node import require_node
from cskill.settings.user import VARIABLES, UserSettings
from cskill.skills.model import Skill

_HERE = os.path.dirname(os.path.abspath(__file__))
_HOLDS_CSKILL = os.path.dirname(os.path.dirname(_HERE))


class Launch(NamedTuple):
    command: list[str]
    environment: Mapping[str, str]
    note: str | None = None


def python_command(module: str) -> list[str]:
    """Runs the `main` of one of our modules, with no folder of the workspace on the import path."""
    program = f"import sys; sys.path.append({_HOLDS_CSKILL!a}); import {module} as m; m.main()"
    return [sys.executable, "-P", "-B", "-u", "-c", program]


def node_launch(user: UserSettings) -> Launch:
    return Launch([require_node(user).path, os.path.join(_HERE, "node_child", "main.mjs")], _variables(user))


def python_launch(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Launch:
    from cskill.languages.python.environment import environment_for

    chosen = environment_for(snapshot, skill, user)
    if chosen.problem and user.get("python"):
        raise UsageError(f"Python cannot be used: {chosen.problem}. Correct that setting, or remove it.")
    is_own = chosen.prefix is None or chosen.problem is not None
    borrows = chosen.has_cskills_packages and not is_own
    settings = {
        "cskill": _HOLDS_CSKILL,
        "package": skill.path("src"),
        "fallback": _installed_folders() if borrows else [],
    }
    interpreter = sys.executable if is_own else chosen.interpreter
    return Launch(
        [interpreter, "-P", "-B", "-u", os.path.join(_HERE, "python_child", "launch.py")],
        {**_variables(user), "CSKILL_PYTHON_SKILL": json.dumps(settings)},
        chosen.problem and f"This ran on the Python that runs cskill, because {chosen.problem}.",
    )


def _installed_folders() -> list[str]:
    """Where cskill's own Python finds packages, without its standard library and the script's folder."""
    import site

    packages = (*site.getsitepackages(), site.getusersitepackages())
    first = next((at for at, folder in enumerate(sys.path) if folder in packages), len(sys.path))
    return sys.path[first:]


def _variables(user: UserSettings) -> Mapping[str, str]:
    """The user's own, but for cskill's key: the run makes the model calls, so a skill needs none."""
    inherited = {name: value for name, value in user.environment.items() if name != VARIABLES["model.key"]}
    return inherited | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}
