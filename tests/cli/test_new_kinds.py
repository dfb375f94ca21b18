"""`cskill new` makes the kind that is loaded where it lies."""

import shlex

import pytest

PLUGIN = {".claude-plugin/plugin.json": '{"name": "tables"}'}


@pytest.mark.parametrize(
    ("files", "cwd", "arguments", "folder"),
    [
        ({}, "", ["greet", "--kind", "skill"], "skills/greet"),
        ({}, "", [".claude/skills/greet"], ".claude/skills/greet"),
        ({}, "", [".github/skills/2048", "--python"], ".github/skills/2048"),
        ({".agents/skills/a/notes.txt": ""}, ".agents/skills", ["greet"], ".agents/skills/greet"),
        (PLUGIN, "", ["greet"], "skills/greet"),
    ],
)
def test_a_skill_md_checks_clean_runs_as_advised_and_passes(project, files, cwd, arguments, folder):
    project.write(files)
    made = project.cskill("new", *arguments, cwd=cwd)
    assert (project.root / folder / "SKILL.md").is_file(), made.stderr
    assert project.cskill("check", "--format", "json").json["diagnostics"] == []
    advised = next(line for line in made.stdout.splitlines() if "cskill run" in line)
    assert project.cskill(*shlex.split(advised)[1:], cwd=cwd).stdout == "Hello, Ada!\n"
    assert "1 passed" in project.passes("--require-examples")


def test_inside_a_skill_md_the_new_one_goes_beside_it(project):
    project.cskill("new", ".claude/skills/first")
    project.cskill("new", "second", cwd=".claude/skills/first/scripts")
    assert (project.root / ".claude/skills/second/SKILL.md").is_file()


def test_an_orchestrator_allows_its_neighbours_and_passes(app):
    app.cskill("new", "greet")
    made = app.cskill("new", "front-desk", "--kind", "oskill")
    assert "not installed" not in made.stderr
    assert (app.root / "skills/front-desk/oskill.md").read_text().endswith("- greet\n")
    assert app.cskill("check", "--strict").code == 0
    assert "2 passed" in app.passes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["My_Skill", "--kind", "skill"], "such as `my-skill`"),
        ([".claude/skills/synced"], "for itself"),
        ([".claude/skills/greet", "--spec"], "Only a Code Skill"),
        (["desk", "--kind", "oskill", "--python"], "Only a Code Skill"),
    ],
)
def test_it_refuses_what_would_not_load(project, arguments, message):
    done = project.cskill("new", *arguments)
    assert done.code == 2 and message in done.stderr
    assert project.files() == {}
