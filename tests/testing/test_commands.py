"""An example's `command` runs as an agent would run it."""

import os
import subprocess
import sys

import pytest

from tests.support.systems import needs_git, posix_only
from tests.testing.commands import COUNT, DATA, example, needs_guard, skill

PLUGIN = {".claude-plugin/plugin.json": '{"name": "tables"}'}
SHOW = "import sys\nprint(open(sys.argv[-1].rpartition('=')[2]).read())\n"


def only_run(project, **options):
    [tested] = project.cskill("test", "--format", "json", **options).json["skills"]
    return tested["examples"][0]


@pytest.mark.parametrize("folder", ["skills/rows", ".claude/skills/rows", "it's a $folder/rows"])
def test_each_spelling_of_the_skills_folder_is_filled_in(project, folder):
    scripts = [
        "scripts/count.py",
        "./scripts/count.py",
        "count.py",
        '"scripts/count.py"',
        "${CLAUDE_SKILL_DIR}/scripts/count.py",
        '"$CLAUDE_SKILL_DIR/scripts/count.py"',
        "'{baseDir}/scripts/count.py'",
        "<skill-dir>/scripts/count.py",
        "~/.claude/skills/rows/scripts/count.py",
        "/path/to/rows/scripts/count.py",
        "skills/rows/scripts/count.py",
        "-m scripts.count",
    ]
    if os.name == "nt" and "$" in folder:
        pytest.skip("needs bash")
    commands = [f"python {it} data.csv" for it in scripts] + ["uv run --with rich scripts/count.py data.csv"]
    skill(project, None, *(example(it, files=DATA, result='"2"') for it in commands), folder=folder)
    assert f"{len(commands)} passed" in project.passes()


@posix_only
def test_it_is_a_shell_line_with_the_skills_files_as_arguments(project):
    commands = [
        "python scripts/show.py assets/a.txt",
        "python scripts/show.py --file=assets/a.txt",
        "python scripts/show.py top.txt",
        "cat assets/*.txt | tr -d x",
        "cat < assets/a.txt",
        'echo "$(python scripts/show.py assets/a.txt)"',
        "cd scripts && python show.py ../assets/a.txt",
        "cd {baseDir} && python scripts/show.py \\\n  assets/a.txt",
        "python - <<EOF\nfrom scripts.words import WORD\nprint(WORD)\nEOF",
        "./scripts/show.sh",
        "echo bundled > /tmp/no-such-folder.txt; cat /tmp/no-such-folder.txt",
    ]
    files = {
        "scripts/show.py": SHOW,
        "scripts/words.py": "WORD = 'bundled'",
        "scripts/show.sh": '#!/bin/sh\npython3 "$(dirname "$0")/show.py" "$(dirname "$0")/../top.txt"\n',
        "assets/a.txt": "bundled",
        "top.txt": "bundled",
    }
    own = example("cat assets/a.txt", files='{ "assets/a.txt" = "mine" }', result='"mine"')
    skill(project, files, own, *(example(it, result='"bundled"') for it in commands))
    (project.root / "skills/rows/scripts/show.sh").chmod(0o755)
    project.passes()


def test_the_working_folder_is_another_one_and_starts_empty(project):
    script = "import os\nprint(os.listdir())\nopen('out.txt', 'w').write('made')\n"
    expected = {"result": "\"['data.csv']\"", "files_after": '{ "out.txt" = "made" }', "nothing_else": "true"}
    twice = (example("python scripts/look.py", name, files=DATA, **expected) for name in "ab")
    skill(project, {"scripts/look.py": script}, *twice)
    project.write({"mine.txt": ""})
    project.passes("--jobs", "1")


@pytest.mark.parametrize(
    "command",
    [
        "python scripts/uses_top.py",
        "python ../other/scripts/count.py data.csv",
        "python common/count.py data.csv",
        "python {{cskill.project}}/common/count.py data.csv",
        "python ~/code/app/skills/rows/scripts/count.py data.csv",
        "python ${CLAUDE_PLUGIN_ROOT}/scripts/count.py data.csv",
        "node scripts/uses_top.mjs",
        "python ~/.claude/skills/former-name/scripts/count.py data.csv",
        "python -m common.io",
    ],
)
def test_nothing_of_the_repository_comes_along(project, command):
    if os.name == "nt" and set(command) & set("${"):
        pytest.skip("needs bash")
    uses_top = (
        "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parents[3]))\nimport common.io"
    )
    files = {"scripts/uses_top.py": uses_top, "scripts/uses_top.mjs": "import '../../../common/io.mjs';"}
    skill(project, folder="skills/other")
    skill(project, files, example(command, files=DATA, matches="'.*'"))
    project.write({"common/io.py": "", "common/io.mjs": "", "common/count.py": COUNT})
    assert only_run(project, env={"PYTHONPATH": str(project.root)})["run"]["error"]["phase"] == "action"


def test_a_plugin_is_installed_whole(project):
    commands = [
        "python ../other/scripts/count.py data.csv",
        "python ${CLAUDE_PLUGIN_ROOT}/bin/count.py data.csv",
    ]
    skill(project, folder="skills/other")
    skill(project, None, *(example(it, files=DATA, result='"2"') for it in commands))
    project.write({**PLUGIN, "bin/count.py": COUNT})
    project.passes()


def test_a_projects_own_skill_finds_what_its_fixtures_put_in_the_project(project):
    script = "import pathlib\nprint((pathlib.Path(__file__).parents[4] / 'data/a.txt').read_text())\n"
    given = example("python scripts/read.py", "given", fixtures='{ data = "../../../data" }', result='"kept"')
    bare = example("python scripts/read.py", "bare", error='"FileNotFoundError"')
    skill(project, {"scripts/read.py": script}, given, bare, folder=".claude/skills/rows")
    project.write({"data/a.txt": "kept"})
    project.passes()


@posix_only
def test_a_linked_skill_runs_from_where_it_really_lies(project):
    skill(project, None, example("python scripts/count.py data.csv", files=DATA, result='"2"'))
    (project.root / ".claude/skills").mkdir(parents=True)
    (project.root / ".claude/skills/rows").symlink_to("../../skills/rows")
    assert "1 passed" in project.passes(".claude/skills/rows")
    assert "1 passed" in project.passes()


@pytest.mark.parametrize(
    "command",
    ["python scripts/keep.py", "node scripts/keep.cjs", pytest.param("touch {baseDir}/x", marks=needs_guard)],
)
def test_the_skill_is_read_only(project, command):
    files = {
        "scripts/keep.py": "try: open(__file__ + '.log', 'w')\nexcept OSError: pass",
        "scripts/keep.cjs": "require('fs').writeFileSync(__filename + '.log', '')",
    }
    skill(project, files, example(command, error="true"))
    before = project.files()
    assert "in its own folder" in project.fails()
    assert project.files() == before


@needs_guard
def test_a_shell_is_confined(project, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    skill(project, None, example(f"echo x > {outside}; true", result='""'))
    assert "outside its scratch copy" in project.fails()
    assert outside.read_text() == "mine"


def test_a_failure_is_expected_by_a_part_of_standard_error(project):
    script = "import sys\nprint('out')\nprint('first line\\nlast line', file=sys.stderr)\nsys.exit(3)\n"
    good = [example("python scripts/no.py", it, error=it) for it in ('"first"', '"exit code 3"', "true")]
    good.append(example("python scripts/no.py", error="true", result='"out"'))
    skill(project, {"scripts/no.py": script}, *good)
    project.passes()
    for keys in ({"error": '"out"'}, {"contains": '"out"'}, {"error": '"exit code 30"'}):
        skill(project, None, example("python scripts/no.py", **keys))
        assert "exit code 3: last line" in project.fails()


@pytest.mark.parametrize(
    ("command", "place"), [("python scripts/no.py", "no.py:2"), ("node scripts/no.mjs", "no.mjs:2")]
)
def test_a_crash_leads_to_its_line(project, command, place):
    files = {"scripts/no.py": "\nprint(ROWS)\n", "scripts/no.mjs": "\nconsole.log(ROWS);\n"}
    skill(project, files, example(command, result='""'))
    error = only_run(project)["run"]["error"]
    assert "ROWS" in error["message"]
    assert "{path}:{line}".format(**error["frames"][0]) == f"skills/rows/scripts/{place}"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python scripts/needs.py", "Python package `no_such_package` is not installed"),
        ("node scripts/needs.mjs", "Node package `@no/such` is not installed"),
        pytest.param("no-such-program x", "program `no-such-program` is not installed", marks=posix_only),
    ],
)
def test_what_is_not_installed_is_named_and_passes_for_no_error(project, command, named):
    files = {"scripts/needs.py": "import no_such_package", "scripts/needs.mjs": "import '@no/such/part.js';"}
    skill(project, files, example(command, error="true"))
    assert named in project.fails()


@posix_only
def test_packages_come_from_the_projects_environment(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "installed.py").write_text("print('found')")
    project.write({"node_modules/installed/index.js": "console.log('found')"})
    files = {
        "scripts/a.py": "#!/usr/bin/env python3\nimport installed",
        "scripts/a.cjs": "require('installed')",
    }
    commands = ["python scripts/a.py", "python3 scripts/a.py", "scripts/a.py", "node scripts/a.cjs"]
    skill(project, files, *(example(it, result='"found"') for it in commands))
    (project.root / "skills/rows/scripts/a.py").chmod(0o755)
    assert project.cskill("test").code == 0


def test_it_has_a_clock_variables_and_further_turns(project):
    files = {
        "scripts/day.py": "import datetime, os\n"
        "open('day', 'w').write(f'{datetime.date.today()} {os.environ[\"WHO\"]}')",
        "scripts/day.cjs": "console.log(new Date().toISOString(), require('fs').readFileSync('day', 'utf8'))",
    }
    first = example("python scripts/day.py", now="2020-02-02T12:00:00Z", env='{ WHO = "Ada" }')
    then = '[[example.then]]\ncommand = "node scripts/day.cjs"\n'
    then += 'result = "2020-02-02T12:00:00.000Z 2020-02-02 Ada"'
    skill(project, files, first, then)
    project.passes(env={"TZ": "UTC"})


def test_it_times_out(project):
    skill(project, {"scripts/wait.py": "import time\ntime.sleep(600)"})
    skill(project, None, example("python scripts/wait.py", timeout="0.5", error='"timeout"'))
    project.passes()


def test_coverage_counts_each_script(project):
    files = {
        "scripts/a.py": "import sys\nif sys.argv[1:]:\n    print(1)\nsys.exit(0)\n",
        "scripts/b.mjs": "if (process.argv[2]) {\n  console.log(1);\n}\nprocess.exit(0);\n",
    }
    skill(project, files, *(example(it, result='""') for it in ("python scripts/a.py", "node scripts/b.mjs")))
    coverage = project.cskill("test", "--coverage", "--format", "json").json["coverage"]
    missed = {it["path"].rpartition("/")[2]: it["missed"] for it in coverage}
    assert missed == {"a.py": [3], "b.mjs": [2], "count.py": [1, 2]}


def test_an_update_rewrites_the_result(project):
    skill(project, None, example("python scripts/count.py data.csv", files=DATA, result='"3"'))
    assert project.cskill("test", "--update").code == 0
    project.passes()


@pytest.mark.parametrize("script", ["print(ROWS)", None])
def test_an_update_does_not_expect_a_crash_or_a_missing_script(project, script):
    skill(project, {"scripts/no.py": script}, example("python scripts/no.py", error='"no table"'))
    assert "no error to expect" in project.fails("--update")


def test_a_projects_own_skill_is_read_as_its_package_json_says(project):
    run = example("node scripts/a.js", error='"require is not defined"')
    skill(project, {"scripts/a.js": "require('path')"}, run, folder=".claude/skills/rows")
    project.write({"package.json": '{"type": "module"}'})
    project.passes()


@needs_guard
def test_a_bundled_database_can_be_read_but_not_written(project):
    script = "import sqlite3, sys\nprint(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())"
    reads = example("python scripts/ask.py assets/a.db 'select 1'", result='"[(1,)]"')
    writes = example("python scripts/ask.py assets/a.db 'create table a(b)'", error='"readonly"')
    skill(project, {"scripts/ask.py": script, "assets/a.db": ""}, reads, writes)
    project.passes()


@posix_only
@needs_git
def test_its_clock_reaches_the_shell_and_a_new_repository_is_no_change(project):
    keys = {"now": "2020-02-02T23:00:00Z", "result": '"2020-02-02 23"', "nothing_else": "true"}
    skill(project, None, example("git init -q; date '+%F %H'", **keys))
    project.passes(env={"TZ": "Asia/Tokyo"})


def test_examples_are_required_only_where_there_is_a_script(project):
    skill(project, {"scripts/count.py": None, "assets/sample.py": ""}, folder="skills/prose")
    skill(project, folder="skills/prose/examples/sample")
    assert project.cskill("test", "--require-examples").code == 0
    skill(project)
    assert "Without examples: rows." in project.fails("--require-examples")


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ('[[example]]\nname = "a"\nprompt = "x"\nresult = "y"', "A SKILL.md skill takes a `command`."),
        ('[[example]]\nname = "a"\nresult = "y"', "has no `command`"),
        (example("ls", replies='["x"]', result='""'), "has no key `replies`"),
        (example("ls", files='{ "../x" = "" }', result='""'), "leaves the scratch copy"),
    ],
)
def test_a_mistake_in_the_file_is_named_by_check_and_test(project, examples, message):
    skill(project, None, examples)
    assert message in project.fails()
    assert message in project.cskill("check").stdout


def test_a_code_skill_takes_no_command(project):
    project.skill("demo", "return 1;", example("ls", result="1"))
    assert "This one takes a `prompt`." in project.fails()


def test_the_projects_defaults_apply_where_a_command_has_them(project):
    skill(project, None, example("python scripts/count.py data.csv", result='"2"'))
    project.write({"cskill.toml": f'[test.defaults]\nfiles = {DATA}\nstart_dir = "x"\ncontext = {{ a = 1 }}'})
    project.passes()


def test_the_clock_leaves_the_classes_that_native_code_builds_on(project):
    script = (
        "import _datetime, datetime\nprint(datetime.datetime is _datetime.datetime, datetime.date.today())"
    )
    run = example("python scripts/a.py", now="2020-02-02T12:00:00Z", result='"True 2020-02-02"')
    skill(project, {"scripts/a.py": script}, run)
    project.passes()
