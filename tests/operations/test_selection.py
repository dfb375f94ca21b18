"""`SKILL` means the same in every command."""

import pytest

from tests.support.command import cskill
from tests.support.workspaces import skill_files, write_files

EXAMPLE = '[[example]]\nname = "a"\nprompt = "hi"\nresult = "HI"\n'
FILES = {
    **skill_files("Big Shout", files={"examples.toml": EXAMPLE}),
    **skill_files("docs", files={"examples.toml": EXAMPLE}),
    "docs/guide.md": "",
}


@pytest.mark.parametrize("command", ["check", "list", "test", "generate"])
@pytest.mark.parametrize(
    ("argument", "meant"),
    [
        ("big-shout", "Big Shout"),
        ("big-shout-cskill", "Big Shout"),
        ("skills/Big Shout", "Big Shout"),
        ("skills/Big Shout/src", "Big Shout"),
        ("skills/Big Shout/src/index.mjs", "Big Shout"),
        ("docs", "docs"),
    ],
)
def test_a_name_or_any_path_in_a_skill_means_that_skill(tmp_path, command, argument, meant):
    done = cskill(command, argument, "--format", "json", cwd=write_files(tmp_path, FILES))
    assert [skill["path"] for skill in done.json["skills"]] == [f"skills/{meant}"]


@pytest.mark.parametrize("command", ["check", "list", "run", "test", "generate", "doctor"])
def test_an_unknown_name_gets_the_same_answer(tmp_path, command):
    done = cskill(command, "dosc", cwd=write_files(tmp_path, FILES))
    assert (
        done.code == 2 and "no skill called `dosc`" in done.stderr and "Did you mean `docs`?" in done.stderr
    )


def test_a_cached_check_of_a_name_follows_the_skill(tmp_path):
    assert cskill("check", "docs", cwd=write_files(tmp_path, FILES)).code == 0
    write_files(tmp_path, {"skills/docs/src/index.mjs": ""})
    assert cskill("check", "docs", cwd=tmp_path).code == 1
