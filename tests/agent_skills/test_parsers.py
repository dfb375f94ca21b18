"""On random commands, cskill objects only to what the real parser refuses, and to nearly all of that."""

import json
import random
import subprocess
import sys

import pytest

from tests.support.checking import diagnose
from tests.support.workspaces import write_files

ARGPARSE = """import argparse
KINDS = ["csv", "json"]
def add_common(parser):
    parser.add_argument("-v", "--verbose", action="store_true")
def main():
    parser = argparse.ArgumentParser()
    add_common(parser)
    commands = parser.add_subparsers(required=True, dest="command")
    show = commands.add_parser("show")
    show.add_argument("source")
    show.add_argument("--format", choices=KINDS)
    show.add_argument("--force", action="store_true")
    send = commands.add_parser("send")
    send.add_argument("-o", "--out", required=True)
    parser.parse_args()
if __name__ == "__main__":
    main()
"""
WRAPPER = ARGPARSE.replace(
    "    parser.parse_args()",
    '    send.add_argument("rest", nargs=argparse.REMAINDER)\n    parser.parse_args()',
)
CLICK = """import click
@click.group()
@click.option("-v", "--verbose", is_flag=True)
def main(verbose): pass
@main.command()
@click.argument("source")
@click.option("--format", type=click.Choice(["csv", "json"]))
@click.option("--force/--no-force")
def show(source, format, force): pass
@main.command("send")
@click.option("-o", "--out", required=True)
def post(out): pass
if __name__ == "__main__":
    main()
"""
TYPER = """import enum, typer
from typing import Annotated
class Kind(str, enum.Enum):
    csv = "csv"
    json = "json"
main = typer.Typer()
@main.command()
def show(source: str, format: Kind = Kind.csv, force: bool = False): pass
@main.command()
def send(out: Annotated[str, typer.Option("-o", "--out")]): pass
if __name__ == "__main__":
    main()
"""
PARSE_ARGS = """import { parseArgs } from 'node:util';
const options = {
    out: { type: 'string', short: 'o' }, force: { type: 'boolean' }, format: { type: 'string' },
};
export const main = () => parseArgs({ options, allowPositionals: true });
"""
TRY_IN_PYTHON = """import contextlib, io, json, sys, tool
def is_refused(words):
    sys.argv[1:] = words
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            tool.main()
        except SystemExit as stop:
            return bool(stop.code)
    return False
print(json.dumps(list(map(is_refused, json.load(sys.stdin)))))
"""
TRY_IN_NODE = """import { readFileSync } from 'node:fs'; import { main } from './tool.mjs';
console.log(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map((words) => {
    process.argv = ['node', 'tool', ...words];
    try { main(); return false; } catch { return true; }
})));
"""
STARTS = ("show a", "send -o a", "-v show a", "show", "send", "shwo a")
WORDS = (
    "a",
    "-v",
    "--format csv",
    "--format=xml",
    "--format",
    "--force",
    "--for",
    "--forc",
    "--out=a",
    "-oa",
    "--x",
)
HEAD = "---\nname: demo\ndescription: A demo.\n---\nIt needs click and typer.\n```sh\n"


def objected(root, name, script, commands):
    runner = "node" if name.endswith(".mjs") else "python"
    text = HEAD + "".join(f"{runner} {name} {command}\n" for command in commands) + "```\n"
    found = diagnose(write_files(root, {"skills/demo/SKILL.md": text, f"skills/demo/{name}": script}))
    assert {it.rule for it in found} <= {"invalid-command"}
    return {commands[it.span.line - HEAD.count("\n")] for it in found}


@pytest.mark.parametrize(
    "script",
    [ARGPARSE, WRAPPER, CLICK, TYPER, PARSE_ARGS],
    ids=["argparse", "remainder", "click", "typer", "node"],
)
def test_objections_agree_with_the_real_parser(tmp_path, script):
    choose = random.Random(0)
    drawn = ([choose.choice(STARTS), *choose.choices(WORDS, k=choose.randint(0, 3))] for _ in range(400))
    commands = sorted(set(map(" ".join, drawn)))
    name, trial = ("tool.mjs", "trial.mjs") if script is PARSE_ARGS else ("tool.py", "trial.py")
    ours = objected(tmp_path, name, script, commands)
    folder = write_files(tmp_path / "skills/demo", {"trial.mjs": TRY_IN_NODE, "trial.py": TRY_IN_PYTHON})
    verdicts = subprocess.check_output(
        ["node" if script is PARSE_ARGS else sys.executable, trial],
        input=json.dumps([command.split() for command in commands]).encode(),
        cwd=folder,
    )
    theirs = {command for command, refused in zip(commands, json.loads(verdicts), strict=True) if refused}
    assert ours <= theirs
    assert len(ours) > 0.95 * len(theirs), theirs - ours


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("parse_args", "parse_known_args"),
        ("    parser.parse_args()", "    from os import extend\n    extend(parser)\n    parser.parse_args()"),
        ('"--force"', 'f"--{__name__}"'),
        ("parse_args()", "parse_args(['show', 'a'])"),
        ("def main():", "def main():\n    import sys\n    sys.argv.remove('--x')"),
    ],
)
def test_a_parser_that_cannot_be_followed_is_not_judged(tmp_path, old, new):
    assert objected(tmp_path, "tool.py", ARGPARSE, ["show a --x"])
    assert not objected(tmp_path, "tool.py", ARGPARSE.replace(old, new), ["show a --x"])
