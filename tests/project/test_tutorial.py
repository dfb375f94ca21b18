"""The tutorial's commands run as they are written, and print what it shows."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.model_server import ModelServer
from tests.support.workspaces import REPOSITORY, write_files

GREET = "export const action = ({ promptText: name }) => `Hello, ${name}!`;"
SHOUT = """export const action = ({ promptText: name }) =>
    name.endsWith('!') ? `HELLO, ${name.toUpperCase()}` : `Hello, ${name}!`;"""


@pytest.mark.skipif(sys.platform == "win32", reason="the tutorial is written for a POSIX shell")
def test_the_tutorial_works(tmp_path):
    text = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
    blocks = re.findall(r"(?s)```console\n(.*?)```", text)
    files = dict(re.findall(r"(?s)Save this as `([^`]+)`:\n\n```\w+\n(.*?)```", text))
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks))
    assert len(steps) > 10
    with ModelServer(GREET, SHOUT) as model:
        path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
        environment = {**os.environ, **model.env(), "PATH": path}
        for command, shown in steps:
            write_files(tmp_path, {path: it for path, it in files.items() if path.split("/")[1] in command})
            done = subprocess.run(
                command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, (command, done.stderr)
            assert set(shown.splitlines()) <= set(done.stdout.splitlines()), (command, done.stdout)
    assert len(model.requests) == 2
