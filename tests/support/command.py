"""Runs the real command line."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

CSKILL = [sys.executable, "-I", "-m", "cskill"]
KILL = getattr(signal, "SIGKILL", 9)
"""Windows has no such signal, but there any number ends a process at once, and becomes its exit code."""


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


_SIGNALLED_AT_RENAME = """
import os, sys
from cskill.cli.main import main
left, number = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event == "os.rename":
        left -= 1
        if left == 0:
            os.kill(os.getpid(), number)
sys.addaudithook(count)
main()
"""


def signalled_at_rename(rename, number, *arguments, cwd, env=None):
    """The exit status of the real command, which signals itself just before its Nth rename."""
    command = [sys.executable, "-I", "-B", "-c", _SIGNALLED_AT_RENAME, str(rename), str(int(number))]
    done = subprocess.run(
        [*command, *arguments], cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, timeout=180
    )
    return -number if os.name == "nt" and done.returncode == number else done.returncode
