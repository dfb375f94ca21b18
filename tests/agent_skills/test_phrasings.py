"""Other ways to write one fault, each beside a twin that is none."""

import os

import pytest

from tests.agent_skills.support import COUNT, IN_CLAUDE, PLUGIN, block, skill_text
from tests.support.checking import diagnose

SHELL = '#!/bin/sh\nwc -l "$1"\n'
OWN = ("scripts/a.rb", "references/a.md", "plans/phase-01.md", "assets/t.html", "templates/chart.excalidraw")


@pytest.fixture
def warnings(tmp_path):
    def find(body, files=None, folder="skills/rows", front="", git=True):
        own = dict.fromkeys(OWN, "x\n") | {"scripts/count.py": COUNT, "SKILL.md": skill_text(body, front)}
        every = {f"{folder}/{name}": text for name, text in own.items()} | (files or {})
        for name, text in (every | ({".git/HEAD": ""} if git else {})).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8", newline="\n")
        return [it.message for it in diagnose(tmp_path) if it.severity != "hint"]

    return find


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (block("ls | xargs -n1 -I{} python scripts/gone.py {}"), "no `scripts/gone.py`"),
        (block("find . -exec python scripts/gone.py {} \\;"), "no `scripts/gone.py`"),
        (block("while python scripts/gone.py; do sleep 1; done"), "no `scripts/gone.py`"),
        (block("$PYTHON scripts/gone.py"), "no `scripts/gone.py`"),
        (block("ruby scripts/gone.rb"), "no `scripts/gone.rb`"),
        (block("conda run -n e python scripts/count.py a --nope"), "no option `--nope`"),
        (block("cat references/gone.md"), "no `references/gone.md`"),
        (block("cp ${CLAUDE_SKILL_DIR}/assets/gone.css ."), "no `assets/gone.css`"),
        (block("SKILL_DIR=/Users/ann/kit/skills/rows"), "the author's own folders"),
        ("- **references/gone.md**: More", "no `references/gone.md`"),
        ("- `templates/chart.json` - A chart", "no `templates/chart.json`"),
        ("**Full example:** See `templates/t.html`", "Did you mean `assets/t.html`?"),
        ("The bundled `scripts/gone.sh` does it.", "no `scripts/gone.sh`"),
        ("Build it from `plans/gone.md`.", "no `plans/gone.md`"),
        ("| Target | Guide |\n|-|-|\n| iOS | `references/gone.md` |", "no `references/gone.md`"),
    ],
)
def test_a_fault_is_told_once(warnings, body, says):
    [message] = warnings(body)
    assert says in message


@pytest.mark.parametrize(
    "body",
    [
        block("ls *.csv | xargs python scripts/count.py"),
        block("find . -exec python scripts/count.py {} \\; -print"),
        block("find scripts/gone.py -newer a"),
        block("ls | xargs -I{} cp {} scripts/new.py"),
        block("ruby bin/rails db:migrate"),
        block("SKILL_DIR=~/.claude/skills/rows"),
        "Match references/a.m**/b.md",
        "| Source | Destination |\n|-|-|\n| scripts/count.py | assets/count.py (chmod +x) |",
        "It generates:\n\n- `plans/a.md`\n- `plans/b.md`",
        "Export the chart as `assets/chart.svg`.",
        "1. Collect the answers in `plans/answers.md`.",
        "Read `references/PROVIDER.md`, then `plans/phase-0N.md`.",
    ],
)
def test_a_twin_is_silent(warnings, body):
    assert warnings(body) == []


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("command", ["python common/validate.py a", "ruby common/find.rb"])
def test_a_shared_script_is_outside_a_nested_plugin(warnings, git, command):
    files = {
        "common/validate.py": COUNT,
        "common/find.rb": "",
        "p/t/.claude-plugin/plugin.json": '{"name": "t"}',
    }
    [message] = warnings(block(command), files, "p/t/skills/rows", git=git)
    assert "is outside the plugin" in message


@pytest.mark.parametrize("git", [True, False])
def test_a_function_imports_a_package_of_the_repository(warnings, git):
    files = {"skills/rows/scripts/a.py": "def f():\n    import toolkit\nf()\n", "toolkit/__init__.py": ""}
    [message] = warnings(block("python scripts/a.py"), files, git=git)
    assert "`toolkit` lies outside the skill" in message


def test_a_fixture_is_a_sample_without_a_repository(warnings):
    assert warnings("Count.", {"tests/fixtures/bad/SKILL.md": "# Seed\n"}, git=False) == []


def test_a_cd_to_the_plugin_leaves_the_skill(warnings):
    body = block("cd ${CLAUDE_PLUGIN_ROOT}\npython scripts/top.py a\npython scripts/count.py a")
    assert warnings(body, {**PLUGIN, "scripts/top.py": COUNT}) == [
        "The plugin has no `scripts/count.py`. That file is at `${CLAUDE_SKILL_DIR}/scripts/count.py`."
    ]


def test_a_script_that_is_only_named_is_read(warnings):
    [message] = warnings(
        "Use `scripts/a.py` to count.", {"skills/rows/scripts/a.py": "import other\nprint(ALL)\n"}
    )
    assert "`ALL` is not defined" in message


def test_bad_yaml_names_its_key(warnings):
    [message] = warnings("Count.", front="license: @mine\n")
    assert "not valid YAML at `license`" in message


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("hello", "needs `--chat`, and does not expect the argument `hello`."),
        ("--chat -x", "needs 1 value after `--chat`."),
    ],
)
def test_one_cause_is_one_objection(warnings, words, says):
    files = {"skills/rows/scripts/a.py": COUNT.replace('"table"', '"--chat", required=True')}
    assert warnings(block(f"python scripts/a.py {words}"), files) == [f"`a.py` {says}"]


@pytest.mark.parametrize(
    ("body", "front", "says"),
    [
        ("A line such as !`acme rows` shows them.", "", "runs `acme rows`"),
        (block('cd x; count() { wc -l "$1"; }'), "argument-hint: table\n", "replaces `$1`"),
        ("Count.", "allowed-tools: Bash(./scripts/tally.sh)\n", "no `scripts/tally.sh`"),
    ],
)
def test_what_claude_code_takes_from_the_text(warnings, body, front, says):
    found = warnings(body, folder=IN_CLAUDE, front=front)
    assert [says in it for it in found] == [True]


@pytest.mark.skipif(os.name == "nt", reason="only git knows the execute bit there")
@pytest.mark.parametrize("body", ["Run `scripts/a.sh data.csv`.", block("ls | xargs ./scripts/a.sh")])
def test_a_direct_run_needs_the_execute_bit(warnings, body):
    [message] = warnings(body, {"skills/rows/scripts/a.sh": SHELL}, git=False)
    assert "no execute bit" in message
