"""Where the editors are, and what all their tests share."""

import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.support.workspaces import REPOSITORY, read_tree, skill_files

HERE = Path(__file__).parent
RIGS = REPOSITORY / ".rigs"
SERVER = Path(sys.executable).parent / "cskill"
PATIENCE = int(os.environ.get("CSKILL_TEST_PATIENCE", 90))
"""Seconds to wait for anything. Only a failing test waits that long."""

SHOUT_CODE = "export function action({ promptText }) {\n  return promptText.toUpperCase() + '!';\n}\n"
SHOUT_SPEC = skill_files(
    "shout",
    entry=None,
    files={
        "specs/index.mjs.md": "Export `action`, which returns `promptText` in capitals, then `!`.\n",
        "examples.toml": '[[example]]\nname = "shouts"\nprompt = "hi"\nresult = "HI!"\n',
    },
)


def documented_setup(language):
    """The code that docs/editors.md tells users to paste."""
    page = (REPOSITORY / "docs/editors.md").read_text("utf-8")
    [code] = re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return code


def endpoint(model):
    return {"cskill.model.url": model.url, "cskill.model.name": "test-model"}


def environment(server_on_path=True, **variables):
    folders = [
        folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "cskill").exists()
    ]
    if server_on_path:
        folders.insert(0, str(SERVER.parent))
    return {**os.environ, "PATH": os.pathsep.join(folders), **variables}


def wait_for(condition, describe=None):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting. {describe() if describe else ''}"
        time.sleep(0.1)
    return value


@contextlib.contextmanager
def started(command, **options):
    """A process that is ended with all its descendants, also those in other process groups."""
    with psutil.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for member in [process, *process.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        member.kill()


def wait_for_tree(folder, files):
    def has_them():
        # A file may move between being listed and being read.
        with contextlib.suppress(FileNotFoundError):
            return read_tree(folder) == files

    wait_for(has_them, lambda: read_tree(folder))
