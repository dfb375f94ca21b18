"""`cskill run` on a `SKILL.md` skill."""

import pytest

from cskill import RecursiveSkilledAgent, SkillError
from tests.support.systems import posix_only
from tests.testing.commands import saved, skill

COPY = "import os, sys\nopen(sys.argv[2], 'wb').write(open(sys.argv[1], 'rb').read())\nprint(os.getcwd())\n"


def test_a_plain_run_works_on_the_real_files_and_prints_its_output_once(project):
    skill(project, {"scripts/copy.py": COPY, "notes.md": "the skill's"})
    project.write({"data.csv": "a\nb\n"})
    done = project.cskill("run", "rows", "python scripts/count.py data.csv")
    assert (done.code, done.stdout, done.stderr) == (0, "2\n", "")
    assert project.cskill("run", "rows", "python scripts/copy.py data.csv notes.md").code == 0
    assert (project.root / "notes.md").read_text() == "a\nb\n"
    assert (project.root / "skills/rows/notes.md").read_text() == "the skill's"


def test_a_failed_command_gives_exit_code_1(project):
    skill(project)
    done = project.cskill("run", "rows", "python scripts/count.py gone.csv", "--format", "json")
    assert (done.code, done.json["engine"], done.json["error"]["name"]) == (1, "shell", "exit code 1")
    assert "Traceback" in done.json["stderr"]


@pytest.mark.parametrize("place", [["--scratch"], []])
@pytest.mark.parametrize("cwd", ["", "work"])
def test_a_saved_run_brings_its_input_and_passes(project, place, cwd):
    skill(project, {"scripts/copy.py": COPY})
    project.write({f"{cwd or '.'}/in/data.csv": "a\nb\n"})
    command = "python scripts/copy.py in/data.csv out.csv"
    done = project.cskill(
        "run", str(project.root / "skills/rows"), command, "--save", "copies", *place, cwd=cwd
    )
    assert done.code == 0, done.stderr
    assert (project.root / cwd / "out.csv").exists() == (not place)
    [example] = saved(project)
    assert (example["command"], example["result"]) == (command, "{{cskill.start}}\n")
    assert example.get("files_after") == ({"out.csv": "a\nb\n"} if place else None)
    (project.root / cwd / "in/data.csv").unlink()
    project.passes()


def test_a_large_or_secret_input_is_named_and_not_written_into_the_example(project):
    skill(project, {"scripts/size.py": "import sys\nprint(len(sys.argv))"})
    project.write({"big.csv": "a\n" * 5000, "key.txt": "sk-ant-api03-" + "aB3x" * 12, "folder/a.txt": "a"})
    project.cskill(
        "run", "rows", "python scripts/size.py big.csv --key=key.txt folder", "--scratch", "--save", "a"
    )
    [example] = saved(project)
    assert example["fixtures"] == {it: f"../../{it}" for it in ("big.csv", "key.txt", "folder")}
    assert "files" not in example
    project.passes()


def test_a_scratch_run_is_not_lent_a_script_from_outside_the_skill(project):
    skill(project)
    project.write({"common/go.py": "print('went')"})
    assert project.cskill("run", "rows", "python common/go.py").code == 0
    assert project.cskill("run", "rows", "python common/go.py", "--scratch").code == 1


@posix_only
def test_a_scratch_run_sees_the_folder_and_the_pattern_that_it_names(project):
    skill(project)
    project.write({"a.csv": "a\n", "b.csv": "b\n"})
    done = project.cskill("run", "rows", "cat *.csv; ls .; rm a.csv", "--scratch")
    assert done.stdout == "a\nb\na.csv\nb.csv\nskills\n"
    assert "a.csv (deleted)" in done.stderr and (project.root / "a.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give it a command line"),
        (["ls", "--context", '{"a": 1}'], "no context"),
        (["ls", "--inspect"], "no debugger"),
    ],
)
def test_what_a_command_cannot_take_is_refused(project, arguments, message):
    skill(project)
    done = project.cskill("run", "rows", *arguments)
    assert done.code == 2 and message in done.stderr


async def test_the_python_api_never_takes_a_prompt_for_a_command(project):
    skill(project)
    agent = RecursiveSkilledAgent(project.root)
    with pytest.raises(SkillError, match="no skill called"):
        await agent.execute_prompt("echo x > made.txt", skill_name="rows")
