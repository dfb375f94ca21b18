"""Windows takes names such as `nul` for devices, which swallow what is written to them."""

import pytest

from tests.support.command import cskill
from tests.support.systems import windows_only
from tests.support.workspaces import skill_files, write_files
from tests.testing.support import example


@pytest.mark.parametrize("name", ["nul", "COM1"])
def test_no_skill_is_made_under_one(root, name):
    done = cskill("new", name, cwd=root)
    assert (done.code, list(root.iterdir())) == (2, [])
    assert "Windows" in done.stderr


@windows_only
def test_an_example_cannot_use_one(root):
    examples = example("a", result='"HI"', files='{ "data/nul" = "text" }')
    examples += example("b", result='"HI"', start_dir='"nul"')
    done = cskill("test", cwd=write_files(root, skill_files(files={"examples.toml": examples})))
    assert done.code == 1
    assert done.stdout.count("Windows reserves that name for a device") == 2, done.stdout


@windows_only
def test_one_is_no_skill_and_no_module(root):
    write_files(root, skill_files(entry="export { action } from './nul';"))
    assert cskill("check", "con", cwd=root).code == 2
    [found] = cskill("check", "--format", "json", cwd=root).json["diagnostics"]
    assert found["rule"] == "unresolved-import"
