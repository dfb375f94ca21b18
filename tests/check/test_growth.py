"""Ten times the work takes about ten times as many steps. Steps are calls, so no clock is needed."""

import sys

import pytest

from benchmarks import growth
from cskill.check.checker import Checker
from cskill.cli.wording import user_settings
from cskill.files.snapshot import Snapshot
from cskill.migration.plan import plan_migration
from cskill.skills.discovery import discover
from cskill.testing.examples_editor import ExamplesEditor, assign


def rewrite_each_example(checker, skills):
    editor = ExamplesEditor(skills[0].path("examples.toml"))
    for example in editor.examples.examples:
        editor.change(example.number, lambda table: assign(table, "result", "new"))
        assert editor.example(example.number).expected == {"result": "new"}


def calls_in(root, work):
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    with Checker(Snapshot(), user_settings(), "main", is_fixing=True) as checker:
        sys.setprofile(counted)
        try:
            work(checker, discover(checker.snapshot, str(root)))
        finally:
            sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    ("make", "size", "work"),
    [
        (growth.long_module, 200, Checker.check),
        (growth.long_action, 50, Checker.check),
        (growth.former_skills, 8, plan_migration),
        (growth.long_examples_file, 8, rewrite_each_example),
    ],
)
def test_work_grows_in_proportion(tmp_path, make, size, work):
    counts = []
    for number, times in enumerate((1, 1, 10)):  # The first pays for the imports.
        make(tmp_path / str(number), size * times)
        counts.append(calls_in(tmp_path / str(number), work))
    assert counts[2] < 11 * counts[1]
