"""On random parsers and commands, cskill objects only to what the real parser refuses, and to most of that.

`CSKILL_TEST_PYTHONS` lists more interpreters, as `PATH` lists folders. Each of them must then refuse too.
"""

import json
import os
import random
import shlex
import subprocess
import sys

import pytest

from tests.agent_skills.random_parsers import WRITERS
from tests.support.checking import diagnose
from tests.support.workspaces import write_files

SEEDS = range(int(os.environ.get("CSKILL_TEST_SEEDS", 1)))
PYTHONS = [sys.executable, *filter(None, os.environ.get("CSKILL_TEST_PYTHONS", "").split(os.pathsep))]
TRY_IN_PYTHON = """import io, json, sys
def is_refused(code, words):
    sys.argv, sys.stdin = ["tool", *words], io.StringIO("a\\n" * 20)
    sys.stdout = sys.stderr = io.StringIO()
    try:
        exec(code, {"__name__": "__main__"})
    except SystemExit as stop:
        return bool(stop.code)
    except Exception:
        return None
    return False
cases = [(compile(script, "tool", "exec"), commands) for script, commands in json.load(sys.stdin)]
json.dump([[is_refused(code, words) for words in commands] for code, commands in cases], sys.__stdout__)
"""
TRY_IN_NODE = """const cases = JSON.parse(fs.readFileSync(0, 'utf8'));
process.execArgv = [];
console.log(JSON.stringify(cases.map(([script, commands]) => commands.map((words) => {
    process.argv = ['node', 'tool', ...words];
    try { new Function('require', script)(require); return false; } catch { return true; }
}))));
"""
HEAD = "---\nname: demo\ndescription: A demo.\n---\nIt needs click and typer.\n```sh\n"
FOUND_AT_LEAST = {"argparse": 0.4, "click": 0.6, "typer": 0.4, "node": 0.6}
"""Of the refusals. Some of the parsers are built in ways that cannot be followed, on purpose."""


def objections(root, script, commands):
    """By command."""
    start = "node tool.cjs" if "parseArgs" in script else "python tool.py"
    text = HEAD + "".join(f"{start} {command}\n" for command in commands) + "```\n"
    found = diagnose(
        write_files(root, {"skills/demo/SKILL.md": text, f"skills/demo/{start.split()[1]}": script})
    )
    assert {it.rule for it in found} <= {"invalid-command"}, script
    return {commands[line - HEAD.count("\n")]: it.message for it in found for line in lines_of(it)}


def lines_of(found):
    return [it.span.line for it in (found, *found.related) if it.path == found.path]


def refusals(library, cases):
    """For each script and command: whether all versions refuse it. None if a script itself crashes."""
    programs = (
        [["node", "-e", TRY_IN_NODE]] if library == "node" else [[it, "-c", TRY_IN_PYTHON] for it in PYTHONS]
    )
    sent = json.dumps([(script, list(map(shlex.split, commands))) for script, commands in cases]).encode()
    environment = {**os.environ, "GIVEN": "a", "TYPER_USE_RICH": "0"}
    answers = [json.loads(subprocess.check_output(it, input=sent, env=environment)) for it in programs]
    return [
        [False if False in verdicts else verdicts[0] for verdicts in zip(*versions, strict=True)]
        for versions in zip(*answers, strict=True)
    ]


@pytest.mark.parametrize("library", WRITERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_objections_agree_with_the_real_parser(tmp_path, record_property, library, seed):
    choose, cases = random.Random(seed), []
    for _ in range(40):
        writer = WRITERS[library](choose)
        interface = writer.interface()
        cases.append((writer.script(interface), sorted({writer.command_line(interface) for _ in range(25)})))
    found = refused = accepted = 0
    for (script, commands), verdicts in zip(cases, refusals(library, cases), strict=True):
        ours = objections(tmp_path, script, commands)
        for command, is_refused in zip(commands, verdicts, strict=True):
            assert not (command in ours and is_refused is False), f"{script}\n{command}\n{ours[command]}"
            found += bool(is_refused and command in ours)
            refused += is_refused is True
            accepted += is_refused is False
    record_property("counts", (found, refused, accepted))
    assert accepted > 100
    assert found > FOUND_AT_LEAST[library] * refused


def argparse(*lines, settings="", end="p.parse_args()"):
    return "\n".join(["import argparse, sys", f"p = argparse.ArgumentParser({settings})", *lines, end])


def typer(parameters, top=""):
    return f"import typer\napp = typer.Typer()\n{top}\n@app.command()\ndef run({parameters}): pass\napp()"


def node(options):
    return f"const {{ parseArgs }} = require('node:util');\nparseArgs({{ options: {options} }});"


COUNT = "p.add_argument('--count', type=int)"
GROUP = "import click\n@click.group()\ndef cli(): pass\n@cli.command()\ndef remove(): pass\n"
EXCLUSIVE = argparse(
    "g = p.add_mutually_exclusive_group()",
    "for it in ('--json', '--csv'): g.add_argument(it, action='store_true')",
)


@pytest.mark.parametrize(
    ("script", "good", "bad", "message"),
    [
        (EXCLUSIVE, "[--json] [--csv]", "--json --csv", "refuses `--csv` together with `--json`."),
        (
            argparse(COUNT),
            "--count -1",
            "--count ten",
            "refuses `ten` for `--count`. It takes a whole number.",
        ),
        (argparse("p.add_argument('n', type=int, choices=range(1, 4))"), "03", "9", "number from 1 to 3."),
        (
            argparse("p.add_argument('-f', choices=['json', 'csv'])"),
            "-fcsv",
            "-fxml",
            "refuses `xml` for `-f`.",
        ),
        (node("{ at: { type: 'string' } }"), "--at=-5", "--at -5", "Write `--at=-5`."),
        (node("{ v: { type: 'boolean' } }"), "-v", "-w", "has no option `-w`."),
        (typer("name: str = WHO", "WHO = typer.Option('a', '--who')"), "--who x", "--name x", "`--name`"),
        (typer("src: str = SRC", "SRC = typer.Argument(...)"), "in.txt", "", "needs the argument `src`."),
        (typer("userId: str = ''"), "--userId 7", "--user-id 7", "Did you mean"),
        (typer("force: 'bool' = False"), "--force", "--force yes", "does not expect the argument `yes`."),
        (typer("force: None | bool = None"), "--force", "--force=yes", "takes no value for `--force`."),
        (argparse("p.add_argument('a')"), "a \\\\ # goes on", "a b", "does not expect the argument `b`."),
        (argparse(), "", "--a 1 --b", "has no option `--a` or `--b`."),
        (argparse("p.add_argument('--no-fix')"), "", "--auto-fix", "It has `--no-fix`."),
        (typer("by: int"), "-- -5", "-5", "Put `--` before it."),
        (GROUP + "cli.add_command(remove, 'rm')\ncli()", "rm", "del", "has no sub-command `del`."),
    ],
)
def test_what_is_said_of_a_refusal(tmp_path, script, good, bad, message):
    found = objections(tmp_path, script, [good, bad])
    assert list(found) == [bad] and message in found[bad]


@pytest.mark.parametrize(
    "script",
    [
        argparse(end="p.parse_known_args()"),
        argparse("from os import _exit\n_exit(p)"),
        argparse("p.add_argument(f'--{__file__}')"),
        argparse(end="p.parse_args(['a'])"),
        argparse("p.error = print"),
        argparse(
            "q = argparse.ArgumentParser()", "to = p", "if sys.flags.debug: to = q", "to.add_argument('--x')"
        ),
        argparse(
            "def main(): p.parse_args()",
            end="import contextlib\nwith contextlib.suppress(SystemExit): main()",
        ),
        argparse("sys.argv.remove('--x')"),
        argparse("if '--x' in sys.argv[1:]: sys.exit()"),
        argparse(end="try: p.parse_args()\nexcept SystemExit: pass"),
        argparse(
            "p.add_argument('--f', required=True)",
            "p.add_argument('--f')",
            settings="conflict_handler='resolve'",
        ),
        "import argparse\nfrom os import ArgumentParser\nArgumentParser().parse_args()",
        GROUP + "cli.commands['rm'] = remove\ncli()",
        GROUP + "if cli:\n    @cli.command()\n    def rm(): pass\ncli()",
        typer("force: bool = FORCE", "from json import FORCE"),
        typer("force: Force = False", "from os import Force"),
        "require('util');\nconst { parseArgs } = globalThis;\nparseArgs({ options: {} });",
    ],
)
def test_a_parser_that_cannot_be_followed_is_not_judged(tmp_path, script):
    assert not objections(tmp_path, script, ["--x", "rm", ""])


@pytest.mark.parametrize(
    "word",
    ["N", "n", "NUM", "<n>", "FILE", "your-id", "...", "$N", "{n}", "page_count", "xxx", "1|2", "数量"],
)
def test_a_placeholder_is_never_a_wrong_value(tmp_path, word):
    script = argparse(COUNT, "p.add_argument('--page', choices=['a'])", "p.add_argument('ratio', type=float)")
    commands = [f"{it} --count {it} --page={it}" for it in (word, "ten")]
    assert list(objections(tmp_path, script, commands)) == commands[1:]
