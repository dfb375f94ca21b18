"""The demo from end to end, in a folder with a space and an accent in its name."""

import shutil

import pytest

from tests.support.command import cskill
from tests.support.workspaces import REPOSITORY, read_tree


@pytest.fixture
def demo(root):
    return shutil.copytree(REPOSITORY / "fixtures/demo", root / "demo")


def test_its_examples_pass_and_change_nothing(demo):
    before = read_tree(demo)
    done = cskill(
        "test", "close-order", "triage-ticket", "word-count", "--coverage", "--format", "json", cwd=demo
    )
    assert done.code == 0, done.stdout
    covered = {file["path"] for file in done.json["coverage"] if file["covered"]}
    assert {"lib/orders.mjs", "skills/word-count/src/index.py"} <= covered
    assert read_tree(demo) == before


def test_check_and_draft_find_its_drift(demo):
    assert "input-format-drift" in cskill("check", "order-total", cwd=demo).stdout
    [drafted] = cskill("draft", "order-total", "--format", "json", cwd=demo).json["skills"]
    assert "delivery standard" in drafted["examples"]
    assert ["`express`" in it["message"] for it in drafted["findings"]] == [True]
    assert cskill("test", "order-total", cwd=demo).code == 0


def test_a_new_skill_is_checked_run_and_tested(root):
    assert cskill("new", "greet", cwd=root).code == 0
    assert cskill("check", "--strict", cwd=root).code == 0
    done = cskill("run", "greet", "Zoë\r\n世界", "--scratch", "--save", "two lines", cwd=root)
    assert done.stdout == "Hello, Zoë\r\n世界!\n"
    assert "2 passed" in cskill("test", cwd=root).stdout
