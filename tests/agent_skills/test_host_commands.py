"""What Claude Code itself runs and replaces in a `SKILL.md`."""

import pytest

from tests.agent_skills.support import IN_CLAUDE, PLUGIN, block, check, fixed

OWN = "${CLAUDE_SKILL_DIR}/scripts"
TAKES_ARGUMENTS = "argument-hint: <table> <mode>\n"


def hook(command):
    return f"hooks:\n  Stop:\n    - hooks:\n        - command: {command}\n          type: command\n"


@pytest.mark.parametrize(
    "body",
    [
        f"```!\npython3 «missing-resource|{OWN}/gone.py»\n```",
        f"State: !`python3 «invalid-command|{OWN}/count.py»`",
        f"```json\n!`python3 {OWN}/count.py a «invalid-command|--all»`\n```",
        "- !`cat «missing-resource|${CLAUDE_SKILL_DIR}/notes.txt»`",
        f"!`cd {OWN} && python3 count.py a`",
        "!`python3 .claude/skills/rows/scripts/count.py a` and !`git status` and !`cat README.md`",
        f"Use `!` before `python3 {OWN}/count.py`, as in x!`your-tool`.",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_command_that_runs_while_loading_is_whole(tmp_path, body, ending):
    check(tmp_path, body.replace("\n", ending), folder=IN_CLAUDE)


@pytest.mark.parametrize("start", ["", "./", "{baseDir}/", "$CLAUDE_SKILL_DIR/", "skills/rows/"])
def test_it_runs_in_the_project_with_nothing_filled_in(tmp_path, start):
    [found] = check(tmp_path, f"Rows: !`python3 «missing-resource|{start}scripts/count.py» a`")
    assert found.severity == "warning"
    assert f"!`python3 {OWN}/count.py a`" in fixed(tmp_path, found)


@pytest.mark.parametrize(
    "body",
    [
        "An example:\n\n```markdown\nRows: !`«host-rewrites|wc -l a»`\nMore: !`python scripts/gone.py`\n```",
        "````md\n---\nname: a\n---\n```!\n«host-rewrites|git status»\n```\n````",
        "Write `` !`«host-rewrites|git diff»` `` there.",
        "<!-- !`«host-rewrites|date»` -->",
        "Put !`«host-rewrites|<command>»` in the text.",
    ],
)
def test_an_example_is_run_too(tmp_path, body):
    [found] = check(tmp_path, body, folder=IN_CLAUDE)
    assert found.severity == "warning"


def test_other_hosts_and_other_pages_run_and_replace_nothing(tmp_path):
    body = "Put !`<command>` or !`python scripts/count.py` there.\n" + block('f() { echo "$1"; }')
    check(
        tmp_path / "codex",
        body,
        folder=".agents/skills/rows",
        front=TAKES_ARGUMENTS + hook("./scripts/count.py"),
    )
    check(tmp_path / "page", "Read `more.md`.", {f"{IN_CLAUDE}/more.md": body}, IN_CLAUDE, TAKES_ARGUMENTS)


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (block('lines() { wc -l "«host-rewrites|$1»" $2; }'), '"${1}" ${2};'),
        ("Use `awk '«host-rewrites|$2» > 1'`.", "'$(2) > 1'"),
        (block("#!/bin/sh\nfile=«host-rewrites|$1»"), "=${1}"),
        (block("awk -F, '{ sum += «host-rewrites|$2» } END { print sum }'"), "+= $(2) }"),
        (block("perl -pe 's/(a)/«host-rewrites|$1»/'"), "/\\$1/"),
        ("```sql\nSELECT * FROM t WHERE id = «host-rewrites|$1»;\n```", "= \\$1;"),
    ],
)
def test_a_digit_that_is_not_meant_as_an_argument(tmp_path, body, kept):
    [found] = check(tmp_path, body, folder=IN_CLAUDE, front=TAKES_ARGUMENTS)
    assert found.severity == "warning"
    assert kept in fixed(tmp_path, found)


@pytest.mark.parametrize(
    "body",
    [
        "Count `$0` in the mode $1.",
        "```python\ntable = '$1'\n```",
        block("f() { true; }\ngh issue view $1"),
        block("ls -l | awk '{print $1}' | awk -F: '{ print $1, $2 }'"),
        block('f() { echo "${1}" \\$1 $1x "$1.50"; }'),
    ],
)
def test_a_digit_that_is_meant_or_spared(tmp_path, body):
    check(tmp_path, body, folder=IN_CLAUDE, front=TAKES_ARGUMENTS)


def test_a_digit_is_a_hint_in_a_skill_that_takes_no_arguments(tmp_path):
    [found] = check(tmp_path, block('f() { echo "«host-rewrites|$1»"; }'), folder=IN_CLAUDE)
    assert found.severity == "hint"


@pytest.mark.parametrize(
    "front",
    [
        f"allowed-tools: Read, Bash(python3 «missing-resource|{OWN}/tally.py»:*)\n",
        f'allowed-tools:\n  - "Bash(python3 «missing-resource|{OWN}/tally.py» *)"\n',
        f"allowed-tools: Bash(python3 {OWN}/count.py:*) Bash({OWN}/*) Bash(./gradlew:*)\n",
        "allowed-tools: Read(«missing-resource|${CLAUDE_SKILL_DIR}/notes.md»)\n",
        hook("«missing-resource|./scripts/stop.sh»"),
        "metadata:\n  entry: «missing-resource|scripts/tally.py»\n",
        hook("python3 «missing-resource|${CLAUDE_PLUGIN_ROOT}/scripts/tally.py»"),
        hook('"python3 \\"${CLAUDE_PLUGIN_ROOT}/scripts/count.py\\" a «invalid-command|--all»"'),
        hook("|\n            python3 ${CLAUDE_PLUGIN_ROOT}/scripts/count.py a «invalid-command|--all»"),
        hook("'sh «missing-resource|$CLAUDE_PROJECT_DIR/hooks/stop.sh»'"),
        hook(f"'[ -f {OWN}/count.py ] && python3 {OWN}/count.py a'"),
        "hooks: {Stop: [{hooks: [{command: python3 «missing-resource|scripts/count.py» a, once: true}]}]}\n",
    ],
)
def test_the_front_matter_names_files_too(tmp_path, front):
    check(tmp_path, "Count.", folder=IN_CLAUDE, front=front)


@pytest.mark.parametrize("start", ["./scripts", OWN])
@pytest.mark.parametrize(
    ("files", "folder", "meant"), [({}, IN_CLAUDE, "scripts"), (PLUGIN, "skills/rows", "skills/rows/scripts")]
)
def test_a_hook_has_only_the_plugins_variable(tmp_path, start, files, folder, meant):
    [found] = check(tmp_path, "Count.", files, folder, hook(f"python3 «missing-resource|{start}/count.py» a"))
    assert f"python3 ${{CLAUDE_PLUGIN_ROOT}}/{meant}/count.py a" in fixed(tmp_path, found)
