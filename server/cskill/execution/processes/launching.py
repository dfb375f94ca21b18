"""The command and the variables with which a run's process starts."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from cskill.base.errors import UsageError
from cskill.execution.confinement.report import Confinement
from cskill.execution.confinement.rules import VARIABLE
from cskill.execution.processes.process import HOLDS_CSKILL, Start, program_for
from cskill.execution.processes.shims import past_shim
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.settings.node import require_node
from cskill.settings.user import VARIABLES, UserSettings
from cskill.skills.model import Skill

_EXECUTION = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_PRELOAD = os.path.join(_EXECUTION, "node_child", "confinement", "preload.cjs")
_STARTUP = os.path.join(_EXECUTION, "python_child", "startup")
_NEEDED = re.compile(
    r"(?i)PATH|LANG|LANGUAGE|LC_(ALL|CTYPE|COLLATE|MESSAGES|MONETARY|NUMERIC|TIME)|TZ|(DY)?LD_LIBRARY_PATH"
    r"|NODE_(OPTIONS|PATH|ICU_DATA)|PYTHON(PATH|HOME|UTF8|IOENCODING|DONTWRITEBYTECODE)|VIRTUAL_ENV"
    r"|CONDA_PREFIX|PATHEXT|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|OS|WINE\w+"
)


class Launch(NamedTuple):
    command: list[str]
    folder: str
    program: Literal["node", "python"] | None = None
    """What the command starts, if a version manager may stand in for it."""
    variables: Mapping[str, str] = {}
    first_in: Mapping[str, Sequence[str]] = {}
    """For a variable such as `PATH`, the folders that go before its own."""


def python_command(module: str) -> list[str]:
    """Runs the `main` of one of our modules, with no folder of the workspace on the import path."""
    return [sys.executable, "-P", "-B", "-u", "-c", program_for(module)]


def node_launch(folder: str, user: UserSettings) -> Launch:
    return Launch(
        [require_node(user).path, os.path.join(_EXECUTION, "node_child", "main.mjs")], folder, "node"
    )


def python_launch(folder: str, snapshot: Snapshot, skill: Skill, user: UserSettings) -> Launch:
    from cskill.languages.python.environment import environment_for

    chosen = environment_for(snapshot, skill, user)
    if chosen.problem:
        raise UsageError(chosen.problem)
    command = [chosen.interpreter, "-P", "-B", "-u", os.path.join(_EXECUTION, "python_child", "launch.py")]
    settings = {"cskill": HOLDS_CSKILL, "package": skill.path("src")}
    return Launch(command, folder, "python", {"CSKILL_PYTHON_SKILL": json.dumps(settings)})


def process_start(
    launch: Launch, request: RunRequest, snapshot: Snapshot, user: UserSettings, confinement: Confinement
) -> Start:
    """With the request's variables, and under the run's rules."""
    (program, *arguments), folder, name, *_ = launch
    inherited, resolved = _variables(user), None
    if name and request.scratch:
        resolved = snapshot.memo(
            ("past shim", program, folder), lambda: past_shim(program, name, folder, inherited)
        )
    usual = {**inherited, **(resolved.variables if resolved else {})}
    variables = {**passed_on(usual, request), **launch.variables, **request.env}
    environment = {name: value for name, value in variables.items() if value is not None}
    environment[VARIABLE] = json.dumps(confinement.rules)
    first_in = {"PATH": [os.path.dirname(resolved.command[0])]} if resolved else launch.first_in
    for variable, folders in first_in.items():
        environment[variable] = os.pathsep.join(filter(None, (*folders, environment.get(variable))))
    if confinement.covers_all_processes:
        preload = f"--require {json.dumps(_PRELOAD, ensure_ascii=False)}"
        environment["NODE_OPTIONS"] = f"{preload} {environment.get('NODE_OPTIONS', '')}".strip()
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, (_STARTUP, environment.get("PYTHONPATH"))))
    elif launch.program == "node":
        arguments = ["--require", _PRELOAD, *arguments]
    command = [*(resolved.command if resolved else [program]), *arguments]
    return Start(command, folder, environment, confinement.system_rules)


def passed_on(variables: Mapping[str, str], request: RunRequest) -> dict[str, str]:
    """A secret can have any name and any form, so a drafted prompt gets only what programs need to start."""
    return {name: it for name, it in variables.items() if not request.is_drafted or _NEEDED.fullmatch(name)}


def _variables(user: UserSettings) -> Mapping[str, str]:
    """The user's own, but for cskill's key: the run makes the model calls, so a skill needs none."""
    inherited = {name: value for name, value in user.environment.items() if name != VARIABLES["model.key"]}
    return inherited | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}
