"""The command and the variables with which a skill's process starts."""

import json
import os
import sys
from collections.abc import Mapping
from typing import Literal, NamedTuple

from cskill.base.errors import UsageError
from cskill.execution.confinement.report import Confinement
from cskill.execution.confinement.rules import VARIABLE
from cskill.execution.plan import Plan
from cskill.execution.process import HOLDS_CSKILL, Start, program_for
from cskill.execution.shims import past_shim
from cskill.files.snapshot import Snapshot
from cskill.settings.node import require_node
from cskill.settings.user import VARIABLES, UserSettings
from cskill.skills.discovery import usual_start
from cskill.skills.model import Skill

_HERE = os.path.dirname(os.path.abspath(__file__))
_PRELOAD = os.path.join(_HERE, "node_child", "confinement", "preload.cjs")
_STARTUP = os.path.join(_HERE, "python_child", "startup")


class Launch(NamedTuple):
    program: Literal["node", "python"]
    command: list[str]
    environment: Mapping[str, str]
    note: str | None = None


def python_command(module: str) -> list[str]:
    """Runs the `main` of one of our modules, with no folder of the workspace on the import path."""
    return [sys.executable, "-P", "-B", "-u", "-c", program_for(module)]


def node_launch(user: UserSettings) -> Launch:
    command = [require_node(user).path, os.path.join(_HERE, "node_child", "main.mjs")]
    return Launch("node", command, _variables(user))


def python_launch(snapshot: Snapshot, skill: Skill, user: UserSettings) -> Launch:
    from cskill.languages.python.environment import environment_for

    chosen = environment_for(snapshot, skill, user)
    if chosen.problem and user.get("python"):
        raise UsageError(f"Python cannot be used: {chosen.problem}. Correct that setting, or remove it.")
    is_own = chosen.prefix is None or chosen.problem is not None
    borrows = chosen.has_cskills_packages and not is_own
    settings = {
        "cskill": HOLDS_CSKILL,
        "package": skill.path("src"),
        "fallback": _installed_folders() if borrows else [],
    }
    interpreter = sys.executable if is_own else chosen.interpreter
    return Launch(
        "python",
        [interpreter, "-P", "-B", "-u", os.path.join(_HERE, "python_child", "launch.py")],
        {**_variables(user), "CSKILL_PYTHON_SKILL": json.dumps(settings)},
        chosen.problem and f"This ran on the Python that runs cskill, because {chosen.problem}.",
    )


def process_start(launch: Launch, plan: Plan, confinement: Confinement) -> Start:
    """With the request's variables, and under the run's rules."""
    request, (program, *arguments) = plan.request, launch.command
    # A version manager picks the program by this folder, as it did for the check.
    folder = usual_start(plan.snapshot, request.skill)
    resolved = request.scratch and plan.snapshot.memo(
        ("past shim", program, folder), lambda: past_shim(program, launch.program, folder, launch.environment)
    )
    variables = {**launch.environment, **(resolved.variables if resolved else {}), **request.env}
    environment = {name: value for name, value in variables.items() if value is not None}
    environment[VARIABLE] = json.dumps(confinement.rules)
    if resolved:
        folders = (os.path.dirname(resolved.command[0]), environment.get("PATH"))
        environment["PATH"] = os.pathsep.join(filter(None, folders))
    if confinement.covers_all_processes:
        preload = f"--require {json.dumps(_PRELOAD, ensure_ascii=False)}"
        environment["NODE_OPTIONS"] = f"{preload} {environment.get('NODE_OPTIONS', '')}".strip()
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, (_STARTUP, environment.get("PYTHONPATH"))))
    elif launch.program == "node":
        arguments = ["--require", _PRELOAD, *arguments]
    command = [*(resolved.command if resolved else [program]), *arguments]
    return Start(command, folder, environment, confinement.system_rules)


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
