"""The Node helper can neither hang a check nor outlive it."""

import os
import shutil
import sys

import pytest

from cskill.languages import node_helper
from cskill.languages.node_helper import NodeHelper
from tests.execution.support import is_running, wait_until
from tests.support.workspaces import write_files

HANGS = "import os, sys, time\nopen(sys.argv[0] + f'.{os.getpid()}', 'w').close()\ntime.sleep(120)\n"


@pytest.mark.parametrize("size", [1, 1_000_000], ids=["reading", "writing"])
def test_a_node_that_hangs_is_given_up_and_ended(tmp_path, monkeypatch, size):
    monkeypatch.setattr(node_helper, "_PATIENCE_SECONDS", 0.5)
    command = f'"{sys.executable}" "{tmp_path / "hangs"}"'
    name, script = (
        ("node.cmd", f"@{command}\r\n") if os.name == "nt" else ("node", f"#!/bin/sh\n{command}\nexit")
    )
    write_files(tmp_path, {name: script, "hangs": HANGS})
    (tmp_path / name).chmod(0o755)
    helper = NodeHelper(str(tmp_path / name))
    helper.start()
    wait_until(lambda: any(tmp_path.glob("hangs.*")))
    [first] = tmp_path.glob("hangs.*")
    questions = [helper.ask("module", b" " * size) for _ in range(3)]
    assert [helper.answer(question) for question in questions] == [None] * 3
    assert "gave no answer for 0.5 seconds" in helper.note
    helper.close()
    wait_until(lambda: not is_running(int(first.suffix[1:])))


def test_long_answers_to_many_questions_all_arrive():
    helper = NodeHelper(shutil.which("node"))
    source = b"let %s, %s;" % (b"a" * 2000, b"a" * 2000)
    questions = [helper.ask("module", source) for _ in range(150)]
    assert all(helper.answer(question)["failure"] for question in questions)
    helper.close()
