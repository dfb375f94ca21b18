"""A watched snapshot notices every change to what it has read, by each method of watching."""

import os
import shutil
import sys
import time

import pytest

from cskill.files.watching.inotify import Inotify
from cskill.files.watching.watched import Interrupted, WatchedSnapshot
from cskill.skills.discovery import discover
from tests.support.workspaces import skill_files, write_files

linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify")


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path.resolve() / "root", skill_files("one"))


@pytest.fixture(params=[pytest.param("inotify", marks=linux), "roots", "poll"])
def snapshot(request, root):
    with WatchedSnapshot(method=request.param) as snapshot:
        snapshot.watcher.cover([str(root)])
        yield snapshot


def view(snapshot, root):
    return {skill.name: snapshot.text(skill.path("src/index.mjs")) for skill in discover(snapshot, str(root))}


def follows(snapshot, root, expected):
    deadline = time.monotonic() + 30
    while view(snapshot, root) != expected and time.monotonic() < deadline:
        time.sleep(0.01)
        snapshot.catch_up()
    assert view(snapshot, root) == expected


def test_follows_writes_renames_and_deletions(snapshot, root):
    assert list(view(snapshot, root)) == ["one"]
    write_files(root, {**skill_files("one", "1"), **skill_files("two", "2", folder="deep/skills/two")})
    follows(snapshot, root, {"one": "1", "two": "2"})
    os.rename(root / "skills/one", root / "skills/uno")
    follows(snapshot, root, {"uno": "1", "two": "2"})
    write_files(root, skill_files("uno", "3"))
    follows(snapshot, root, {"uno": "3", "two": "2"})
    shutil.rmtree(root / "deep")
    follows(snapshot, root, {"uno": "3"})


def test_follows_a_root_that_is_deleted_and_made_again(snapshot, root):
    assert list(view(snapshot, root)) == ["one"]
    shutil.rmtree(root)
    follows(snapshot, root, {})
    write_files(root, skill_files("one", "1"))
    follows(snapshot, root, {"one": "1"})
    write_files(root, skill_files("one", "2"))
    follows(snapshot, root, {"one": "2"})


@pytest.mark.skipif(os.name == "nt", reason="no execute bits")
def test_follows_a_change_of_mode(snapshot, root):
    path = str(root / "skills/one/src/index.mjs")
    assert snapshot.memo("mode", lambda: snapshot.is_executable(path)) is False
    os.chmod(path, 0o755)
    snapshot.wait_for_changes()
    assert snapshot.memo("mode", lambda: snapshot.is_executable(path)) is True


def test_waiting_ends_when_something_read_has_changed(snapshot, root):
    view(snapshot, root)
    write_files(root, skill_files("two"))
    snapshot.wait_for_changes()
    assert "two" in {skill.name for skill in discover(snapshot, str(root))}


@linux
def test_only_what_was_read_is_watched(root):
    write_files(root, {"node_modules/a/index.js": "", "build.log": ""})
    with WatchedSnapshot(method="inotify") as snapshot:
        view(snapshot, root)
        write_files(root, {"node_modules/a/index.js": "new", "node_modules/b/x.js": "", "build.log": "more"})
        assert not snapshot.catch_up()


@linux
def test_folders_beyond_the_inotify_limit_are_polled(root, monkeypatch):
    add = Inotify.add
    monkeypatch.setattr(Inotify, "add", lambda self, folder: "skills" not in folder and add(self, folder))
    with WatchedSnapshot(method="inotify") as snapshot:
        view(snapshot, root)
        write_files(root, {**skill_files("one", "1"), **skill_files("two", "2")})
        follows(snapshot, root, {"one": "1", "two": "2"})


def test_an_interrupted_search_gets_further_each_time(root):
    with WatchedSnapshot() as snapshot:
        for _attempt in range(20):
            allowance = iter([False])
            try:
                with snapshot.yielding(lambda allowance=allowance: next(allowance, True)):
                    found = discover(snapshot, str(root))
                break
            except Interrupted:
                continue
    assert _attempt > 1
    assert [skill.name for skill in found] == ["one"]


def test_polls_where_watchfiles_does_not_import(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "watchfiles", None)
    with WatchedSnapshot(method="roots") as snapshot:
        snapshot.watcher.cover([str(root)])
        assert list(view(snapshot, root)) == ["one"]
        write_files(root, skill_files("one", "1"))
        follows(snapshot, root, {"one": "1"})
