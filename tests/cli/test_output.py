"""`--output FILE` holds what a command would have printed."""

import json
import os

import pytest

from tests.support.command import cskill
from tests.support.workspaces import ENTRY, read_tree, skill_files, write_files
from tests.testing.support import example


@pytest.fixture
def root(tmp_path):
    files = skill_files("café", files={"examples.toml": example("é", "é", result='"É"')})
    return write_files(tmp_path, files | skill_files("broken", ENTRY.removeprefix("export ")))


@pytest.mark.parametrize(
    "command",
    ["check --format sarif", "check", "check --diff", "list", "graph --format mermaid", "run café é"],
)
def test_the_file_gets_the_same_bytes_and_the_exit_code_stays(root, command):
    printed = cskill(*command.split(), cwd=root)
    done = cskill(*command.split(), "--output", "reports/new", cwd=root)
    assert (done.code, done.stdout) == (printed.code, "")
    assert (root / "reports/new").read_bytes() == printed.stdout.encode() != b""


def test_a_test_report_is_utf8(root):
    assert cskill("test", "--format", "junit", "--output", "report.xml", cwd=root).code == 0
    assert 'name="é"' in (root / "report.xml").read_text("utf-8")


def test_a_refusal_replaces_the_file_only_where_it_is_the_report(root):
    write_files(root, {"report": "old"})
    assert cskill("check", "absent", "--output", "report", cwd=root).code == 2
    assert (root / "report").read_text() == "old"
    assert cskill("check", "absent", "--format", "json", "--output", "report", cwd=root).code == 2
    assert json.loads((root / "report").read_text())["ok"] is False


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["skills"], "is a folder"),
        (["new/"], "is a folder"),
        ([""], "is a folder"),
        (["a", "--watch"], "never"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_work(root, arguments, reason):
    before = read_tree(root)
    done = cskill("check", "--fix", "--output", *arguments, cwd=root)
    assert (done.code, read_tree(root)) == (2, before)
    assert reason in done.stderr


def test_a_file_in_the_way_is_named(root):
    done = cskill("list", "--output", "skills/broken/cskill.md/report", cwd=root)
    assert done.code == 2 and "cskill.md" in done.stderr


def test_a_device_is_written_to_and_not_replaced(root):
    if os.name == "nt":
        assert cskill("list", "--output", "NUL", cwd=root).code == 0
        return
    os.mkfifo(root / "pipe")
    reader = os.open(root / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert cskill("list", "--output", "pipe", cwd=root).code == 0
    assert b"broken" in os.read(reader, 1000)
    os.close(reader)
