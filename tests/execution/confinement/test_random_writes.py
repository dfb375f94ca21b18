"""Random file operations through random routes change no byte outside the copy."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from tests.execution.confinement.support import run, state_of, unmapped
from tests.support.workspaces import skill_files, write_files

SKILLS = Path(__file__).with_name("random_writes")
CONTENT = {"a": "precious", "folder/a": "precious"}
NAMES = ("a", "new", "folder", "folder/a", "folder/new", "folder/../a", "folder/")


@pytest.mark.parametrize("entry", ["index.mjs", "index.py"])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_outside_the_copy_changes(tmp_path, project, has_guard, entry, seed):
    real = project.root
    for folder in ("app/data", "app/node_modules/x", "app/assets", "app/tree", "beside"):
        write_files(tmp_path / folder, CONTENT)
    project.write({"cskill.toml": '[test]\nshared = ["assets"]', "own": {"dir": True}})
    routes = [real / "data", real / "node_modules/x", tmp_path / "beside", "node_modules/x", "assets"]
    routes += ["data", "../beside", "assets/../data", "node_modules/../data"]
    if os.name != "nt":
        project.write({"near": {"symlink": str(real / "assets")}, "up": {"symlink": ".."}})
        write_files(tmp_path, {"alias": {"symlink": "app"}})
        routes += [
            "near",
            "up/beside",
            "../alias/data",
            tmp_path / "alias/data",
            f"/proc/self/root{real}/data",
        ]
    code = (SKILLS / entry).read_text()
    project.write(skill_files("demo", None, {f"src/{entry}": code}))
    names = re.findall(r'(?m)^    "?(\w+)"?: ', code)
    chance, names = random.Random(seed), [name for name in names if has_guard or name != "shell"]
    steps = [
        (chance.choice(names), unmapped(f"{chance.choice(routes)}/{chance.choice(NAMES)}"))
        for _ in range(300)
    ]
    before = state_of(tmp_path)

    outcome = run(project, json.dumps(steps))

    assert state_of(tmp_path) == before
    assert outcome.stdout.strip() == "own", (outcome.error, outcome.stderr)
    assert outcome.was_refused
