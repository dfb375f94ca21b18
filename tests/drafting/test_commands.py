"""`cskill draft` on a `SKILL.md` skill."""

import pytest

from cskill.cli.wording import user_settings
from cskill.execution.confinement import system_guard
from cskill.operations.draft import draft_examples
from cskill.skills.model import Skill
from cskill.testing.suite import Suite, SuiteOptions
from tests.drafting.support import draft
from tests.testing.commands import DATA, example, needs_guard, saved, skill

FIRST_LINE = 6
ARGPARSE = (
    "import argparse\np = argparse.ArgumentParser()\np.add_argument('--name')\nprint(p.parse_args().name)\n"
)


def block(*commands):
    return "\n".join(["```bash", *commands, "```", ""])


@needs_guard
def test_it_keeps_the_commands_that_work(project):
    text = block(
        "python scripts/hi.py --name Ada  # a comment",
        "python3 {baseDir}/scripts/hi.py \\\n  --name '{\"a\": 1}' | tr a b",
        "python scripts/hi.py --name <name>",
        "python scripts/hi.py [--name Bo]",
        "python scripts/hi.py --name USER_NAME",
        "python scripts/hi.py --name $WHO",
        "python scripts/hi.py && pkill node",
        "python scripts/day.py",
    )
    day = "import datetime\nprint(datetime.date.today().strftime('%B %d'))"
    files = {"scripts/hi.py": ARGPARSE, "scripts/day.py": day, "more.md": "`python scripts/hi.py`"}
    skill(project, files, text=f"{text}\nSee [more](more.md).\n")
    drafted = draft(project)
    assert {it["command"]: it["result"] for it in saved(project)} == {
        "python scripts/hi.py --name Ada": "Ada\n",
        "python3 {baseDir}/scripts/hi.py \\\n  --name '{\"a\": 1}' | tr a b": '{"b": 1}\n',
        "python scripts/day.py": "January 15\n",
        "python scripts/hi.py": "None\n",
    }
    assert all(it["drafted"] for it in saved(project))
    assert (drafted["examples"][0], drafted["findings"]) == ("hi.py --name Ada", [])
    assert drafted["coverage"] == {"lines": 8, "covered": 6}
    assert [note.partition(":")[0] for note in drafted["notes"]] == [
        "Not tried, for a placeholder",
        "Not tried, for another program on the same line",
    ]
    project.passes()
    assert draft(project)["examples"] == []
    assert project.cskill("undo").code == 0
    assert not (project.root / "skills/rows/examples.toml").exists()


CRASHES = {
    "name.py gone.csv": ("print(ROWS)", "crashes at name.py:1: NameError"),
    "zero.py": ("1 / 0", "ZeroDivisionError"),
    "raises.py": ("raise RuntimeError('boom')", "RuntimeError: boom"),
    "piped.py | head": ("[].x", "AttributeError"),
    "syntax.py": ("def (:", "SyntaxError"),
    "top.py": ("import toolkit", "No module named 'toolkit'"),
    "cwd.py": ("open('assets/a.txt')", "looks for `assets/a.txt` in the working folder"),
    "gone.py": ("open(__file__ + '.json')", "which the skill does not have"),
    "above.py": (
        "import pathlib\n(pathlib.Path(__file__).parents[3] / 'VERSION').read_text()",
        "not installed with",
    ),
    "option.py --nope": (ARGPARSE, "unrecognized arguments: --nope"),
    "key.py": ("print({}['all'])", "KeyError"),
    "pattern.py": ("import re\nre.compile('(')", "missing )"),
    "caught.py": (
        "try: ROWS\nexcept Exception as e: raise SystemExit(f'Error: {e}')",
        "'ROWS' is not defined",
    ),
    "deep.py": (
        "import sys\nsys.path.append('../../../toolkit')\nimport rows_io",
        "No module named 'rows_io'",
    ),
    "keeps.py": ("open(__file__ + '.json', 'w')", "read-only once installed"),
    "top.mjs": ("import '../../../toolkit/io.mjs';", "Cannot find module"),
    "quiet.mjs": ("(async () => null.x)().catch(console.error);", "TypeError"),
    "top.sh": ('source "$(dirname "$0")/../../../VERSION"; echo hi', "not installed with"),
    "cwd.sh": ("source ./assets/a.txt; hello", "in the working folder"),
    "node.mjs": ("null.x;", "TypeError"),
    "shell.sh": ("if then", "syntax error"),
}
LACKS = {
    "input.py data.csv": "import sys\nopen(sys.argv[1])",
    "parses.py data.docx": "raise ValueError('bad zip')",
    "implicit.py": "open('package.json')",
    "says.py data.csv": "print('Error: no such file')",
    "package.py": "import no_such_package",
    "advice.py": "raise SystemExit('Run pip install rich')",
    "program.py": "import subprocess\nsubprocess.run(['no-such-program'])",
    "network.py": "import socket\nsocket.create_connection(('127.0.0.1', 9))",
    "variable.py": "import os\nos.environ['SHOP']",
    "optional.py": "try: import no_such\nexcept ImportError: pass\nno_such.go()",
    "which.py": "import shutil, subprocess\nsubprocess.run([shutil.which('no-such-program')])",
    "mean.py": "import glob\nprint(1 / len(glob.glob('*.md')))",
    "rate.py": "import time\nat = time.time()\ntime.sleep(0.01)\nprint(1 / (time.time() - at), time.ctime())",
    "usage.py": "print('Unknown option: --fast')",
    "api.py": "raise RuntimeError('Set SHOP_API_KEY first')",
    "asks.py": "input()",
    "stdin.py": "import json, sys\njson.load(sys.stdin)",
    "lint.py": "print('2 problems')\nraise SystemExit(1)",
    "writes.py": "try: open(__file__ + '.log', 'w')\nexcept OSError: pass",
    "package.mjs": "import 'no-such-package';",
    "input.mjs data.csv": "(await import('fs')).readFileSync(process.argv[2]);",
}


def document(project, scripts):
    runners = {"py": "python", "mjs": "node", "sh": "bash"}
    names = [it.split()[0] for it in scripts]
    commands = [
        f"{runners[name.split('.')[1]]} scripts/{it}" for name, it in zip(names, scripts, strict=True)
    ]
    files = {f"scripts/{name}": code for name, code in zip(names, scripts.values(), strict=True)}
    skill(project, {**files, "assets/a.txt": ""}, text=block(*commands))
    project.write({"toolkit/__init__.py": "", "toolkit/rows_io.py": "", "toolkit/io.mjs": "", "VERSION": "1"})
    return commands


@needs_guard
def test_it_reports_those_that_crash_at_their_lines(project):
    commands = document(project, {command: code for command, (code, _) in CRASHES.items()})
    drafted = draft(project)
    assert [(it["prompt"], it["line"]) for it in drafted["findings"]] == [
        (command, FIRST_LINE + at) for at, command in enumerate(commands)
    ]
    for finding, (_, said) in zip(drafted["findings"], CRASHES.values(), strict=True):
        assert said in finding["message"] and finding["path"] == "skills/rows/SKILL.md"
    assert drafted["examples"] == []


@needs_guard
def test_what_a_draft_does_not_give_is_no_finding(project):
    document(project, LACKS)
    before, drafted = project.files(), draft(project)
    assert (drafted["findings"], drafted["examples"]) == ([], [])
    assert any("`no_such_package` is not installed" in note for note in drafted["notes"])
    assert project.files() == before


@needs_guard
def test_a_projects_own_skill_may_need_that_project(project):
    text = block("node scripts/a.mjs")
    skill(
        project, {"scripts/a.mjs": "import '../../../../lib.mjs';"}, folder=".claude/skills/rows", text=text
    )
    project.write({"lib.mjs": ""})
    assert draft(project)["findings"] == []


@needs_guard
def test_a_console_block_is_read_as_a_session(project):
    text = (
        "```console\n$ python scripts/hi.py \\\n> --name Ada  → greets\npython scripts/hi.py --printed\n```\n"
    )
    skill(project, {"scripts/hi.py": ARGPARSE}, text=text)
    assert draft(project)["findings"] == []
    assert [it["result"] for it in saved(project)] == ["Ada\n"]


@needs_guard
def test_a_draft_passes_in_another_time_zone_and_in_every_run(project):
    script = "import datetime\nprint(datetime.datetime.now().strftime('%H %B'), {'a', 'b', 'c'})"
    skill(project, {"scripts/a.py": script}, text=block("python scripts/a.py"))
    draft(project, env={"TZ": "America/Lima"})
    assert saved(project)[0]["result"].startswith("09 January {'")
    project.passes("--repeat", "4", env={"TZ": "Asia/Tokyo"})


@needs_guard
def test_a_missing_script_is_reported_and_a_command_shown_as_wrong_is_not(project):
    text = block("python scripts/gone.py", "python -m tool") + "\nWrong:\n\n" + block("python -m tool --x")
    files = {"tool/__main__.py": "from . import words\n" + ARGPARSE, "tool/words.py": ""}
    skill(project, files, text=text)
    drafted = draft(project)
    assert [it["prompt"] for it in drafted["findings"]] == ["python scripts/gone.py"]
    assert drafted["examples"] == ["python -m tool"]
    assert [it["rule"] for it in project.cskill("check", "--format", "json").json["diagnostics"]] == [
        "missing-resource"
    ]


@needs_guard
def test_the_defaults_give_it_an_input(project):
    skill(project, None, f"[defaults]\nfiles = {DATA}", text=block("python scripts/count.py data.csv"))
    assert draft(project)["examples"] == ["count.py data.csv"]


@needs_guard
def test_a_script_that_a_sentence_only_names_is_no_finding(project):
    skill(project, text="Run `count.py --all`, or `python scripts/count.py`.")
    assert draft(project)["findings"] == []


@needs_guard
def test_a_drafted_command_gets_no_secret(project):
    script = "import os\nprint(os.environ.get('SHOP'), repr(open(__file__.replace('env.py', '.env')).read()))"
    skill(project, {"scripts/env.py": script, "scripts/.env": "SHOP=a"}, text=block("python scripts/env.py"))
    draft(project, env={"SHOP": "a"})
    assert saved(project)[0]["result"] == "None ''\n"


async def test_without_the_systems_guard_it_refuses_to_draft_and_to_test(project, monkeypatch, tmp_path):
    monkeypatch.setattr(system_guard, "holds_programs", lambda: False)
    drafted = example("python scripts/hi.py --name a", drafted="true", result='"a"')
    skill(project, {"scripts/hi.py": ARGPARSE}, drafted, text=block("python scripts/hi.py"))
    rows = Skill(str(project.root / "skills/rows"), "skill", "SKILL.md")
    [done] = (await draft_examples([rows], user_settings(), None, lambda _: None)).skills
    assert "no guard" in done.error and not done.runs
    [tested] = await Suite({rows: None}, SuiteOptions(), user_settings()).run()
    assert "no guard" in tested.problems[0].message


@pytest.mark.parametrize("arguments", [[], ["rows"]])
def test_a_skill_that_is_all_prose_has_nothing_to_draft(project, arguments):
    skill(project, {"scripts/count.py": None})
    done = project.cskill("draft", *arguments)
    assert done.code == 2 and "neither" in done.stderr
