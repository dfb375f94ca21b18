"""On Windows an environment has `Scripts` and `Lib`, and its `python.exe` only starts the real one."""

import site
import venv

import pytest

from tests.execution.support import is_running, wait_until
from tests.support import command
from tests.support.command import cskill
from tests.support.systems import windows_only
from tests.support.workspaces import REPOSITORY, skill_files, write_files

pytestmark = windows_only


@pytest.fixture
def packages(root):
    venv.create(root / ".venv")
    return root / ".venv/Lib/site-packages"


def test_a_python_skill_uses_the_environment_of_its_project(root, packages):
    entry = "import thirdparty\ndef action(args):\n    return thirdparty.word\n"
    write_files(root, skill_files(entry=None, files={"src/index.py": entry}))
    assert cskill("check", cwd=root).code == 1
    write_files(packages, {"thirdparty.py": "word = 'é'"})
    assert cskill("check", cwd=root).code == 0
    assert cskill("run", "demo", cwd=root).stdout == "é\n"


def test_from_an_environment_cskill_still_ends_what_a_skill_started(root, packages, monkeypatch):
    folders = [*site.getsitepackages(), str(REPOSITORY / "server")]
    write_files(packages, {"cskill.pth": f"import sys; sys.path += {folders!a}"})
    monkeypatch.setattr(command, "CSKILL", [str(root / ".venv/Scripts/python.exe"), "-I", "-m", "cskill"])
    entry = """import { spawn } from 'node:child_process';
        const hangs = ['-e', 'setTimeout(() => {}, 120000)'];
        const alone = { detached: true, stdio: 'ignore' };
        export const action = () => spawn(process.execPath, hangs, alone).pid;"""
    done = cskill("run", "demo", cwd=write_files(root, skill_files(entry=entry)))
    assert done.code == 0, done.stderr
    wait_until(lambda: not is_running(int(done.stdout)))
