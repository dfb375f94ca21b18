"""`cskill undo`, and its narrower views."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from cskill.changes.apply import journal_for
from cskill.changes.transaction import Transaction
from cskill.changes.undo import View, plan_undo
from tests.changes.commands import WRITING, whole_state
from tests.support.command import KILL, cskill, signalled_at_rename
from tests.support.systems import needs_git, posix_only
from tests.support.workspaces import read_tree, skill_files, write_files

pytestmark = pytest.mark.usefixtures("model")
EXAMPLES = "apps/skills/lower/examples.toml"


def undo(root, *arguments):
    return cskill("undo", *arguments, "--format", "json", cwd=root).json


def do(root, *names):
    for name in names:
        assert cskill(*WRITING[name], cwd=root).code in (0, 1)


def test_every_command_is_listed_and_taken_back_in_turn(root):
    states, names = [], [name for name in reversed(WRITING) if name != "check --fix"]
    for name in names:
        states.append(whole_state(root))
        do(root, name)
        assert whole_state(root) != states[-1], name
    assert [it["command"] for it in undo(root, "--list")["changes"]] == names[::-1]
    for name in reversed(names):
        assert (undo(root)["command"], whole_state(root)) == (name, states.pop())
    done = cskill("undo", cwd=root)
    assert (done.code, done.stderr) == (1, "cskill: There is nothing to undo here.\n")


def test_a_fix_is_taken_back_with_its_times(root):
    def times():
        return {path: (root / path).stat().st_mtime_ns for path in read_tree(root)}

    before = whole_state(root), times()
    do(root, "check --fix")
    assert "Restored apps/skills/plain/src/index.mjs\n" in cskill("undo", cwd=root).stdout
    assert (whole_state(root), times()) == before


@pytest.mark.parametrize("edit", [b"# Mine.\n", b"\n"])
def test_a_later_edit_is_replaced_only_by_force_and_then_copied(root, edit):
    before = whole_state(root)
    do(root, "test --update")
    edited = read_tree(write_files(root, {EXAMPLES: (root / EXAMPLES).read_bytes() + edit}))
    refused = cskill("undo", cwd=root)
    assert (refused.code, read_tree(root)) == (1, edited)
    assert f"{EXAMPLES} has changed since. Use --force" in refused.stderr
    [note] = undo(root, "--force")["notes"]
    assert Path(re.search(r"A copy is in (.*)\.$", note)[1]).read_bytes() == edited[EXAMPLES]
    assert whole_state(root) == before


def test_a_deleted_skill_is_not_brought_back_in_part(root):
    do(root, "check --fix")
    shutil.rmtree(root / "apps/skills/plain")
    assert (undo(root)["ok"], (root / "apps/skills/plain").exists()) == (False, False)


def test_a_name_or_a_view_reaches_past_later_changes_elsewhere(root):
    do(root, "migrate", "generate", "run --save", "new")
    assert undo(root, "lower") | {"notes": 0} == {
        "ok": True,
        "command": "run --save",
        "restored": [EXAMPLES],
        "removed": [],
        "notes": 0,
        "error": None,
    }
    assert cskill("generate", "--undo", cwd=root).code == 0
    assert cskill("migrate", "old", "--undo", cwd=root).code == 0
    assert (root / ".AchillesSkills/old/index.mjs").exists()
    assert os.listdir(root / "skills") == ["fresh"]
    assert [it["command"] for it in undo(root, "--list")["changes"]] == ["new"]
    assert "Did you mean `lower`" in cskill("undo", "lowr", cwd=root).stderr


def test_what_one_command_wrote_in_several_skills_goes_together(root):
    write_files(root, skill_files("second", None, {"specs/index.mjs.md": "Shout."}, "apps/skills/second"))
    before = whole_state(root)
    assert cskill("generate", "shout", "second", "--no-examples", cwd=root).code == 0
    assert len(undo(root)["restored"]) == 2
    assert whole_state(root) == before


def test_undoing_a_generation_takes_its_acceptance_along(root):
    before = whole_state(root)
    do(root, "generate")
    write_files(root, {"apps/skills/shout/specs/index.mjs.md": "Other words."})
    assert cskill("generate", "shout", "--accept", cwd=root).code == 0
    assert cskill("generate", "shout", "--undo", cwd=root).code == 0
    assert set(read_tree(root)) == set(before[0])
    assert undo(root, "--list")["changes"] == []


def test_what_was_taken_back_by_other_means_does_not_cost_the_change_before(root):
    do(root, "new")
    examples = (root / EXAMPLES).read_bytes()
    do(root, "run --save")
    write_files(root, {EXAMPLES: examples})
    done = undo(root)
    assert (done["command"], done["restored"], "as before already" in done["notes"][0]) == (
        "run --save",
        [],
        True,
    )
    assert undo(root)["command"] == "new"


@posix_only
def test_a_later_change_of_mode_is_kept(root):
    do(root, "test --update")
    (root / EXAMPLES).chmod(0o600)
    assert (undo(root)["ok"], (root / EXAMPLES).stat().st_mode & 0o777) == (True, 0o600)


def test_a_killed_undo_does_not_bring_back_what_was_deleted_since(root):
    do(root, "new")
    [entry] = Path(os.environ["XDG_STATE_HOME"]).glob("cskill/history/*.json")
    with Transaction(str(entry.parents[1]), [], str(root)) as transaction:
        transaction.history.begin(journal_for(plan_undo(transaction, View([str(root)])).changes))
    shutil.rmtree(root / "skills")
    assert (undo(root)["ok"], (root / "skills").exists()) == (True, False)
    assert cskill("new", "fresh", cwd=root).code == 0


@pytest.mark.parametrize("rename", [2, 3, 4])
def test_a_killed_write_follows_a_renamed_project(root, rename):
    before = whole_state(root)
    assert signalled_at_rename(rename, KILL, *WRITING["migrate"], cwd=root) == -KILL
    renamed = root.rename(root.with_name("renamed"))
    assert (undo(renamed)["command"], whole_state(renamed)) == ("migrate", before)


@pytest.mark.parametrize("is_checked_out", [False, True])
def test_a_roll_back_goes_around_what_came_after_the_kill(root, is_checked_out):
    before = read_tree(root)
    assert signalled_at_rename(4, KILL, *WRITING["migrate"], cwd=root) == -KILL
    later = skill_files("later")
    write_files(root, later | ({".AchillesSkills/old/cskill.md": "Mine."} if is_checked_out else {}))
    notes = undo(root)["notes"]
    expected = before | {path: text.encode() for path, text in later.items()}
    if is_checked_out:
        expected |= {
            ".AchillesSkills/old/cskill.md": b"Mine.",
            "skills/old/cskill.md": before[".AchillesSkills/old/cskill.md"],
        }
    assert read_tree(root) == expected
    assert notes[1:] == ["Kept skills/old/cskill.md, which has changed since."] * is_checked_out


def test_a_fix_in_shared_code_is_undone_from_its_skill(tmp_path):
    entry = "import { loud } from '../../../lib.mjs';\nexport const action = () => loud;\n"
    files = {"lib.mjs": "export { loud } from './loud';\n", "loud.mjs": "export const loud = 1;\n"}
    before = read_tree(write_files(tmp_path, {"package.json": "{}", **files, **skill_files(entry=entry)}))
    assert cskill("check", "--fix", cwd=tmp_path / "skills/demo").code == 0
    assert undo(tmp_path / "skills/demo/src")["restored"] == ["../../../lib.mjs"]
    assert read_tree(tmp_path) == before


def test_the_history_follows_a_renamed_project_and_is_not_another_projects(root):
    before = whole_state(root)
    do(root, "migrate")
    renamed = root.rename(root.with_name("renamed"))
    assert undo(write_files(root, skill_files()))["command"] is None
    assert (undo(renamed)["command"], whole_state(renamed)) == ("migrate", before)


@needs_git
@pytest.mark.parametrize("name", ["migrate", "new"])
def test_the_patch_of_an_undo_does_the_same(root, name):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    before = read_tree(root)
    do(root, name)
    after = read_tree(root)
    patch = cskill("undo", "--diff", cwd=root).stdout
    assert read_tree(root) == after
    subprocess.run(["git", "apply"], cwd=root, input=patch.encode(), check=True)
    assert read_tree(root) == before


@pytest.mark.parametrize("name", WRITING)
def test_a_killed_write_is_told_of_and_rolled_back(root, name):
    before = whole_state(root)
    # The first rename puts the journal in place.
    assert signalled_at_rename(2, KILL, *WRITING[name], cwd=root) == -KILL
    assert f"`cskill {name}` was interrupted" in cskill("check", cwd=root).stderr
    assert (undo(root)["command"], whole_state(root)) == (name, before)
    assert "interrupted" not in cskill("check", cwd=root).stderr


@posix_only
def test_an_undo_writes_through_no_link_that_was_made_since(root, tmp_path):
    do(root, "check --fix")
    outside = (root / "apps/skills/plain/src").rename(tmp_path / "outside")
    (root / "apps/skills/plain/src").symlink_to(outside)
    before = read_tree(outside)
    done = cskill("undo", "--force", cwd=root)
    assert (done.code, read_tree(outside), "leads through a symlink" in done.stderr) == (2, before, True)


@pytest.mark.parametrize(("text", "says"), [("{", "is damaged"), ('{"version": 99}', "newer cskill")])
def test_an_unusable_entry_is_named_and_stops_no_other_command(root, text, says):
    do(root, "new")
    [entry] = Path(os.environ["XDG_STATE_HOME"]).glob("cskill/history/*.json")
    entry.write_text(text)
    done = cskill("undo", cwd=root)
    assert (done.code, str(entry) in done.stderr, says in done.stderr) == (2, True, True)
    assert cskill(*WRITING["migrate"], cwd=root).code == 0
    entry.unlink()
    assert undo(root)["command"] == "migrate"
