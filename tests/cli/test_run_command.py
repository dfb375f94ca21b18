"""`cskill run` on a `SKILL.md` skill."""

import pytest

from cskill import RecursiveSkilledAgent, SkillError
from tests.support.systems import posix_only
from tests.support.workspaces import read_tree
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


@posix_only
@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("rm -rf ./assets assets/", None),
        ("cd assets && rm a.txt", None),
        ("python scripts/remove.py assets/a.txt", None),
        ("python scripts/copy.py assets/b.txt assets/a.txt", "b"),
        ("mkdir assets; cp {baseDir}/assets/b.txt assets/a.txt", "b"),
        ("mkdir assets; echo -n c | tee assets/a.txt", "c"),
    ],
)
def test_a_path_that_only_seems_to_be_the_skills_costs_it_no_file(project, command, written):
    remove = "import os, sys\nos.remove(sys.argv[1])"
    skill(
        project,
        {"scripts/copy.py": COPY, "scripts/remove.py": remove, "assets/a.txt": "a", "assets/b.txt": "b"},
    )
    before = read_tree(project.root / "skills")
    project.cskill("run", "rows", command)
    assert read_tree(project.root / "skills") == before
    assert [it.read_text() for it in project.root.glob("assets/*")] == [written] * bool(written)


def test_a_skill_is_found_by_name_from_a_folder_of_its_project(project):
    skill(project, {"assets/a.csv": "a\n"})
    project.write({"deep/notes.txt": ""})
    assert project.cskill("run", "rows", "python scripts/count.py assets/a.csv", cwd="deep").stdout == "1\n"


def test_a_saved_command_has_no_secret_and_still_runs(project):
    skill(project, {"scripts/size.py": "import sys\nprint(len(sys.argv))"})
    project.cskill(
        "run", "rows", "python scripts/size.py --password Tr0ub4dor3xyz a", "--scratch", "--save", "a"
    )
    assert saved(project)[0]["command"] == "python scripts/size.py --password <secret> a"
    project.passes()


def test_a_saved_failure_has_its_report_too(project):
    skill(project, {"scripts/lint.py": "print('2 problems')\nraise SystemExit(1)"})
    project.cskill("run", "rows", "python scripts/lint.py", "--scratch", "--save", "a")
    assert (saved(project)[0]["error"], saved(project)[0]["result"]) == ("exit code 1", "2 problems\n")
    project.passes()


@posix_only
def test_a_scratch_run_finds_an_outputs_folder_and_a_file_at_home(project, tmp_path):
    skill(project)
    project.write({"out/old.txt": "", "a.txt": "a"})
    (tmp_path / "b.txt").write_text("b")
    command = "cat $PWD/a.txt ~/b.txt > out/new.txt"
    home = {"HOME": str(tmp_path)}
    assert project.cskill("run", "rows", f"{command}; cat out/new.txt", "--scratch", env=home).stdout == "ab"
    refused = project.cskill("run", "rows", command, "--scratch", "--save", "a", env=home)
    assert "b.txt lies outside the project" in refused.stderr


@pytest.mark.parametrize("name", ["ignored.txt", "token.txt", ".netrc", "random.txt"])
def test_what_may_be_private_stays_out_of_the_example(project, name):
    skill(project)
    project.write(
        {".gitignore": "ignored.txt", name: "9f8e7d6c5b4a39281706" if "random" in name else "words"}
    )
    project.cskill("run", "rows", f"python scripts/count.py {name}", "--scratch", "--save", "a")
    assert (saved(project)[0]["fixtures"], saved(project)[0].get("files")) == ({name: f"../../{name}"}, None)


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
