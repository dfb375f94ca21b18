"""The cache can never change an answer."""

import os
import random
import shutil
import sys
import tempfile
import time
from unittest import mock

import pytest

from cskill.check import batch
from cskill.check.checker import Checker
from cskill.cli.wording import user_settings
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.operations import check as operation
from cskill.settings.node import require_node
from cskill.settings.user import UserSettings
from cskill.skills.discovery import discover
from tests.execution.support import wait_until
from tests.support.checking import diagnose
from tests.support.churn import START, disturb
from tests.support.command import cskill
from tests.support.workspaces import ENTRY, skill_files, write_files


def check_with_cache(root):
    """The diagnostics, and how many skills had to be checked anew; None if the last report was reused."""
    with (
        mock.patch.object(batch, "cached_form", wraps=batch.cached_form) as checked,
        mock.patch.object(operation, "skills_to_check", wraps=operation.skills_to_check) as searched,
    ):
        report = operation.check(operation.CheckRequest(["."], str(root)), user_settings())
    return report.diagnostics, checked.call_count if searched.called else None


def let_the_clock_move():
    """Files count as settled only once the disk's clock has certainly ticked."""
    with tempfile.NamedTemporaryFile() as newest:
        stamp = disk.stamp(newest.name)
    wait_until(lambda: os.name == "nt" or disk.is_settled(stamp, time.time_ns()))


def cache_files():
    return list(os.scandir(UserSettings().cache_folder))


@pytest.mark.parametrize("pauses", [False, True])
def test_random_changes_give_what_a_fresh_check_gives(tmp_path, pauses):
    write_files(tmp_path, START)
    choose, reused = random.Random(pauses), 0
    for _ in range(25):
        for _ in range(choose.randint(1, 3)):
            disturb(tmp_path, choose)
        if pauses:
            let_the_clock_move()
        diagnostics, checked = check_with_cache(tmp_path)
        assert diagnostics == diagnose(tmp_path)
        reused += len(discover(Snapshot(), str(tmp_path))) - (checked or 0)
    assert reused > 3


@pytest.mark.skipif(sys.platform == "win32", reason="file times prove too little there")
@pytest.mark.parametrize(
    "change",
    [
        {"w/skills/demo/src/index.mjs": ENTRY.replace("action", "acti0n")},
        {"w/skills/Demo/oskill.md": ""},
        {"w/skills/demo/src/index.js": ""},
        {"w/.gitignore": "demo"},
        {"cskill.toml": "[rules]\noutside-skills-folder = 'off'"},
    ],
)
def test_the_last_report_is_reused_only_if_nothing_has_changed(tmp_path, change):
    root = write_files(
        tmp_path / "w",
        {**skill_files(), **skill_files(entry="import './a/b.mjs';", folder="demo"), ".gitignore": "none"},
    )
    let_the_clock_move()
    before, _ = check_with_cache(root)
    assert check_with_cache(root) == (before, None)
    write_files(tmp_path, change)
    assert check_with_cache(root)[0] == diagnose(root) != before


def test_only_what_a_change_touches_is_checked_again(tmp_path):
    write_files(
        tmp_path, {**skill_files("a"), **skill_files("b", f"import '../../../h.mjs';{ENTRY}"), "h.mjs": ""}
    )
    assert [check_with_cache(tmp_path)[1] or 0 for _ in range(2)] == [2, 0]
    write_files(tmp_path, {"h.mjs": "1;", **skill_files("a"), **skill_files("c")})
    assert check_with_cache(tmp_path) == ([], 2)


@pytest.mark.parametrize("damage", [b"", b"junk", "truncated", "flipped", "folder"])
def test_a_damaged_cache_is_harmless(tmp_path, damage):
    write_files(tmp_path, skill_files(entry=""))
    let_the_clock_move()
    expected = check_with_cache(tmp_path)
    for file in cache_files():
        with open(file, "rb") as stored:
            data = stored.read()
        os.unlink(file)
        damaged = {
            "truncated": data[:-9],
            "flipped": data.replace(b"exports no", b"imports no"),
            "folder": {"dir": True},
        }
        write_files(os.path.dirname(file), {file.name: damaged.get(damage, damage)})
    assert check_with_cache(tmp_path) == expected


def test_a_cache_that_cannot_be_written_is_harmless(tmp_path):
    write_files(tmp_path, {**skill_files(), "file": ""})
    done = cskill("check", cwd=tmp_path, env={"CSKILL_CACHE_DIR": str(tmp_path / "file/cache")})
    assert (done.code, done.stderr) == (0, "")


def test_no_cache_leaves_none(tmp_path):
    cskill("check", "--no-cache", cwd=write_files(tmp_path, skill_files()))
    assert not os.path.exists(UserSettings().cache_folder)


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_new_version_or_node_invalidates_it(tmp_path, monkeypatch):
    root = write_files(tmp_path / "workspace", skill_files())
    assert [check_with_cache(root)[1] or 0 for _ in range(2)] == [1, 0]
    monkeypatch.setattr("cskill.__version__", "99")
    assert [check_with_cache(root)[1] or 0 for _ in range(2)] == [1, 0]
    shim = (
        write_files(tmp_path, {"node": f'#!/bin/sh\nexec "{require_node(UserSettings()).path}" "$@"\n'})
        / "node"
    )
    shim.chmod(0o755)
    monkeypatch.setenv("CSKILL_NODE", str(shim))
    assert [check_with_cache(root)[1] or 0 for _ in range(2)] == [1, 0]


def test_results_without_node_are_not_kept(tmp_path):
    write_files(tmp_path, skill_files(entry=f"let a; let a; {ENTRY}"))
    for _ in range(2):
        blind = cskill("check", cwd=tmp_path, env={"CSKILL_NODE": shutil.which("true") or sys.executable})
        assert blind.code == 0 and "does not work as Node" in blind.stderr
    assert cskill("check", cwd=tmp_path).code == 1


def test_several_processes_find_what_one_finds(tmp_path):
    from benchmarks import make_workspace

    make_workspace.main(tmp_path, 170)
    expected = [(os.path.basename(found.skill), found.rule) for found in diagnose(tmp_path)]
    assert len(expected) == 17
    for _ in range(2):
        report = cskill("check", "--format", "json", cwd=tmp_path).json
        assert [
            (os.path.basename(found["skill"]), found["rule"]) for found in report["diagnostics"]
        ] == expected


def test_skills_are_compared_again_only_if_names_or_mentions_change(tmp_path):
    calls = "export const action = ({ mainAgent }) => mainAgent.executeSkill('%s', '');\n"

    def compared_after(files):
        write_files(tmp_path, files)
        with mock.patch.object(Checker, "compare", autospec=True, side_effect=Checker.compare) as compare:
            diagnostics = check_with_cache(tmp_path)[0]
        assert diagnostics == diagnose(tmp_path)
        return [call.args[1].name for call in compare.call_args_list], [it.rule for it in diagnostics]

    assert compared_after(skill_files("a", calls % "b") | skill_files("b")) == (["a", "b"], [])
    assert compared_after({"skills/b/src/index.mjs": ENTRY + "\n"}) == ([], [])
    assert compared_after({"skills/a/src/index.mjs": calls % "c"}) == (["a"], ["unknown-skill"])
    assert compared_after({"skills/b/src/index.mjs": ENTRY}) == ([], ["unknown-skill"])
    assert compared_after(skill_files("c")) == (["a", "b", "c"], [])
