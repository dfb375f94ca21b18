"""Python skills in a real environment, with what check says of each and what a real load does."""

import subprocess
import sys
import venv

from cskill.execution.python_child import importer
from tests.support.checking import diagnose
from tests.support.workspaces import skill_files, write_files

PACKAGES = {
    "plain.py": "def wrap(function): return function",
    "magic.py": "import builtins\nbuiltins.supplied = 1",
    "vendor.py": "import sys, types\nsys.modules['vendored'] = types.ModuleType('vendored')",
    "framework.py": "import sys\ndef skill(f): f.__globals__['action'] = f\n"
    "def install(): sys._getframe(1).f_globals.update(supplied=1, action=repr)",
}
_LOAD = """import runpy, sys
runpy.run_path(sys.argv[1])["Importer"](sys.argv[2]).load("index.py").action({})
print("it works")
"""


def make_project(root):
    venv.create(root / ".venv", symlinks=sys.platform != "win32")
    write_files(next((root / ".venv").glob("[Ll]ib/**/site-packages")), PACKAGES)
    return write_files(root, {"cskill.toml": '[rules]\npython-entry = "off"'})


def add_skill(root, name, modules):
    """`modules` maps a path in `src/`, without its `.py`, to the text."""
    files = {f"src/{path}.py": text for path, text in modules.items()}
    return write_files(root, skill_files(name, None, files)) / "skills" / name


def works(root, folder):
    """In a process of its own, through the importer that a run uses."""
    python = root / (".venv/Scripts/python.exe" if sys.platform == "win32" else ".venv/bin/python")
    command = [python, "-I", "-B", "-c", _LOAD, importer.__file__, folder / "src"]
    return b"it works" in subprocess.run(command, cwd=folder, capture_output=True).stdout


def worst(folder):
    found = diagnose(folder)
    assert "internal-error" not in [it.rule for it in found], found
    return min((it.severity for it in found if it.severity in ("error", "warning")), default=None)
