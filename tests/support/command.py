"""Runs the real command line."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

CSKILL = [sys.executable, "-I", "-m", "cskill"]


@dataclass
class Completed:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def cskill(*arguments, cwd, env=None, stdin=""):
    """Every call also proves that no traceback of cskill's own reaches the user."""
    done = subprocess.run(
        [*CSKILL, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin.encode(),
        capture_output=True,
        timeout=180,
    )
    result = Completed(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "cskill/cli/main.py" not in result.stderr.replace("\\", "/"), result.stderr
    return result
