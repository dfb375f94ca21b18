"""Any commands may run at once, and be killed. Each happens whole or not at all."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from cskill.base.diagnostics import Move
from cskill.changes import transaction
from cskill.changes.model import ChangeRefused, ChangeSet, FileChange
from tests.changes.commands import FILES, WRITING, whole_state
from tests.support.command import KILL, cskill, signalled_at_rename
from tests.support.workspaces import read_tree, write_files

SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", 10)))
MOVING = [WRITING["migrate"], WRITING["check --fix"]]


def marked(number, path):
    """A line by which a user's file is known, wherever it goes and whatever is added to it."""
    mark = f"mark-{number}-of-mine"
    return f"// {mark}\n" if path.endswith(".mjs") else f"\n# {mark}\n"


@pytest.mark.parametrize("seed", SEEDS)
def test_every_file_survives_once_and_all_can_be_undone(root, model, seed):
    chance = random.Random(seed)
    marks = {path: marked(number, path) for number, path in enumerate(FILES) if path != "package.json"}
    write_files(root, {path: FILES[path] + mark for path, mark in marks.items()})
    before = whole_state(root)

    def assert_each_is_there_once():
        # cskill's staged files and its backup of specs are copies by design.
        texts = [
            it for path, it in read_tree(root).items() if "cskill-tmp" not in path and ".backup" not in path
        ]
        assert {path: sum(mark.encode() in text for text in texts) for path, mark in marks.items()} == (
            dict.fromkeys(marks, 1)
        )

    def run(plan):
        command, rename = plan
        return signalled_at_rename(rename, KILL, *command, cwd=root)

    for _ in range(2):
        commands = [chance.choice(MOVING), chance.choice([*MOVING, *WRITING.values(), ["undo"]])]
        plans = [(command, chance.choice([0, 0, *range(1, 8)])) for command in commands]
        with ThreadPoolExecutor(2) as pool:
            assert set(pool.map(run, plans)) <= {0, 1, 2, -KILL}, plans
        assert_each_is_there_once()
    while (done := cskill("undo", cwd=root)).code == 0:
        assert_each_is_there_once()
    assert "nothing to undo" in done.stderr
    assert whole_state(root) == before


@pytest.mark.parametrize("command", MOVING, ids=" ".join)
def test_of_three_at_once_one_does_the_work(root, command, tmp_path):
    alone = write_files(tmp_path / "alone", FILES)
    code = cskill(*command, cwd=alone).code
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: cskill(*command, cwd=root).code, range(3))) == [code] * 3
    assert whole_state(root) == whole_state(alone)
    assert len(cskill("undo", "--list", "--format", "json", cwd=root).json["changes"]) == 1


@pytest.mark.parametrize("moves_folder", [False, True])
def test_a_roll_back_leaves_the_same_work_of_another_alone(tmp_path, monkeypatch, moves_folder):
    """A cskill with another state folder shares no lock, and may get in just after the journal is written."""
    root = write_files(tmp_path.resolve() / "project", {"a/file": "old"})
    files = [FileChange(str(root / "b/file"), b"old", b"new", str(root / "a/file"))]
    changes = ChangeSet(
        "migrate", files, folder_moves=[Move(str(root / "a"), str(root / "b"))] * moves_folder
    )
    apply = transaction.apply

    def apply_second(*arguments):
        monkeypatch.setattr(transaction, "apply", apply)
        with transaction.Transaction(str(tmp_path / "other"), [], str(root)) as winner:
            winner.write(changes)
        apply(*arguments)

    monkeypatch.setattr(transaction, "apply", apply_second)
    with (
        transaction.Transaction(str(tmp_path / "state"), [], str(root)) as loser,
        pytest.raises(ChangeRefused),
    ):
        loser.write(changes)
    assert read_tree(root) == {"b/file": b"new"}


def test_a_kill_at_any_step_of_a_migration_or_of_its_undo_loses_nothing(root):
    before = whole_state(root)
    rename = 1
    while signalled_at_rename(rename, KILL, *WRITING["migrate"], cwd=root) == -KILL:
        cskill("undo", cwd=root)
        assert whole_state(root) == before, rename
        rename += 1
    assert rename > 5
    rename = 1
    # Each try first rolls back the one before it, and is killed a step later.
    while signalled_at_rename(rename, KILL, "undo", cwd=root) == -KILL:
        rename += 1
    assert (rename > 4, whole_state(root)) == (True, before)
