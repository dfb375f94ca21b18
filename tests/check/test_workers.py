"""A large check stays right when its helper processes forget, die or are replaced."""

import gc
import os
import subprocess
import sys

import pytest

from benchmarks import make_workspace
from cskill.check import batch
from cskill.check.checker import Checker
from cskill.cli.wording import user_settings
from cskill.files.snapshot import Snapshot
from cskill.languages import node_helper
from cskill.languages.javascript.syntax import recent_trees
from cskill.skills.discovery import discover
from tests.support.checking import diagnose


def in_batch(root):
    with Checker(Snapshot(), user_settings()) as checker:
        results, notes = batch.check_alone(checker, discover(checker.snapshot, str(root)), None)
    assert not notes
    return [found for result in results.values() for found in result.diagnostics]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_CHUNK", 5)
    make_workspace.main(tmp_path, 30)
    return tmp_path


def test_syntax_trees_are_freed_without_the_collector(workspace, monkeypatch):
    monkeypatch.setattr(recent_trees, "_MAX_BYTES", 0)
    diagnose(workspace)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        diagnose(workspace)
        gc.collect()
        held = {type(it).__module__ for it in gc.get_referents(*gc.garbage)}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert "tree_sitter" not in held


def test_a_worker_that_forgets_what_it_has_read_finds_the_same(workspace, monkeypatch):
    forgotten, forget = [], Snapshot.forget_all
    monkeypatch.setattr(batch, "_SKILLS_REMEMBERED", 10)
    monkeypatch.setattr(Snapshot, "forget_all", lambda snapshot: forgotten.append(forget(snapshot)))
    assert in_batch(workspace) == diagnose(workspace) != []
    assert len(forgotten) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers inherit the planted fault")
def test_the_rest_is_checked_here_when_the_pool_breaks(workspace, monkeypatch):
    check, parent = batch._Worker.check, os.getpid()

    def dying(worker, skills):
        if os.getpid() != parent and skills[0].name == "skill-00015":
            (workspace / "died").touch()
            os._exit(1)
        return check(worker, skills)

    monkeypatch.setattr(batch, "_SKILLS_PER_WORKER", 5)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(batch._Worker, "check", dying)
    assert in_batch(workspace) == diagnose(workspace) != []
    assert (workspace / "died").exists()


def test_a_node_helper_is_replaced_before_it_grows_large(workspace, monkeypatch):
    expected, started, popen = diagnose(workspace), [], subprocess.Popen

    def recording(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(node_helper, "_RECYCLE_AFTER", 100_000)
    monkeypatch.setattr(subprocess, "Popen", recording)
    assert diagnose(workspace) == expected != []
    assert len(started) > 2 and all(process.poll() is not None for process in started)
