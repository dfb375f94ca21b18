"""`cskill test` beside `node --test`, which gets one file for each example and the same concurrency."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers import CSKILL
from benchmarks.timing import row, seconds, versus
from tests.execution.support import checkout_of, install_library
from tests.support.workspaces import skill_files, write_files

TEST = [CSKILL, "test"]
EXAMPLES = 40
PEER = """import assert from 'node:assert';
import test from 'node:test';
%s
test('shouts', async () => assert.equal(%s, 'HI'));
"""
DIRECT = PEER % (
    "import { action } from '../skills/demo/src/index.mjs';",
    "await action({ promptText: 'hi' })",
)
THROUGH_LIBRARY = PEER % (
    "import { MainAgent } from 'achillesAgentLib';",
    "(await new MainAgent({ startDir: process.cwd() }).executeSkill('demo', 'hi')).result",
)
WRITER = """import { writeFileSync } from 'node:fs';
export function action({ promptText }) {
    writeFileSync('data/0/0.txt', promptText);
    return promptText.toUpperCase();
}
"""
UNGUARDED = """import runpy
from cskill.execution.processes import launching

def unguarded(*arguments, guarded=launching.process_start):
    start = guarded(*arguments)
    return start._replace(rules=None, environment={**start.environment, "NODE_OPTIONS": ""})

launching.process_start = unguarded
runpy.run_module("cskill", run_name="__main__")
"""
"""No option turns the guard off."""


def examples(count: int) -> str:
    return "".join(
        f'[[example]]\nname = "{number}"\nprompt = "hi"\nresult = "HI"\n' for number in range(count)
    )


def against_node(folder: Path, peer: str) -> str:
    write_files(folder, skill_files(files={"examples.toml": examples(EXAMPLES)}))
    write_files(folder, {f"test/{number}.test.mjs": peer for number in range(EXAMPLES)})
    jobs = str(os.cpu_count())
    commands = {"ours": [*TEST, "--jobs", jobs], "node": ["node", "--test", f"--test-concurrency={jobs}"]}
    for command in commands.values():
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    taken = seconds(commands, folder, 7)
    return versus(taken["ours"], taken["node"], "`node --test`")


def seconds_after_the_first(project: Path) -> float:
    with subprocess.Popen([*TEST, "--jobs", "1"], cwd=project, stdout=subprocess.PIPE) as process:
        reported = [time.perf_counter() for line in process.stdout if line.startswith(b"ok")]
    assert len(reported) == EXAMPLES + 1
    return reported[-1] - reported[0]


def measure_examples(folder: Path) -> None:
    row(
        f"{EXAMPLES} trivial examples, built-in engine",
        against_node(folder / "builtin", DIRECT),
        "1.1 ×; aim 0.9",
    )
    commands = {"guarded": TEST, "unguarded": [sys.executable, "-c", UNGUARDED, "test"]}
    taken = seconds(commands, folder / "builtin", 41)
    row("The same, against no guard", versus(taken["guarded"], taken["unguarded"], "unguarded"), "1.1 ×")
    install_library(folder / "library", "main")
    library = "the library" if checkout_of("main") else "the stand-in library"
    row(
        f"{EXAMPLES} trivial examples through {library}",
        against_node(folder / "library", THROUGH_LIBRARY),
        "1.25 ×; aim 1.0",
    )
    projects = {size: folder / f"files-{size}" for size in (10, 10_000)}
    for size, project in projects.items():
        write_files(project, skill_files(entry=WRITER, files={"examples.toml": examples(EXAMPLES + 1)}))
        write_files(
            project, {f"data/{number // 20}/{number}.txt": "text\n" * 200 for number in range(size - 3)}
        )
    rounds = [[seconds_after_the_first(project) for project in projects.values()] for _ in range(5)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    row(
        f"{EXAMPLES} examples that write, among 10,000 files, after the first",
        versus(large, small, "among 10"),
        "1.5 ×",
    )
