"""Asks a version manager which program it would start. It could not do so from inside a confined run."""

import json
import os
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from cskill.settings.programs import is_shim

_QUESTIONS = {
    "node": [
        "-p",
        "JSON.stringify([[process.execPath, ...process.execArgv.slice(0, -2)], process.env])",
    ],
    "python": ["-I", "-c", "import json, os, sys; print(json.dumps([[sys.executable], dict(os.environ)]))"],
}
_PATIENCE = 30


class Resolved(NamedTuple):
    command: list[str]
    variables: Mapping[str, str]
    """Those that the version manager sets, but for `PATH`."""


def past_shim(program: str, name: str, folder: str, environment: Mapping[str, str]) -> Resolved | None:
    """None if the program is no shim. Or if it does not answer: the run then shows how it fails."""
    if not is_shim(program, name):
        return None
    try:
        answer = subprocess.run(
            [program, *_QUESTIONS[name]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
            cwd=folder if os.path.isdir(folder) else None,
            env=environment,
        )
        command, variables = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, ValueError, TypeError, IndexError):
        return None
    added = {name: it for name, it in variables.items() if name not in environment and name.upper() != "PATH"}
    return Resolved(command, added)
