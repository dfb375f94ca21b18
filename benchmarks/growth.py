"""What ten times the work costs each command, in CPU time, which a second core cannot hide."""

import os
import shutil
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.peers import CSKILL
from benchmarks.timing import row, versus
from tests.support.workspaces import DESCRIPTOR, skill_files, write_files


def long_module(root: Path, lines: int) -> None:
    numbers = range(lines // 4)
    functions = (
        f"function f{n}(args) {{\n  const x = args.promptText + 1;\n  return x.length;\n}}\n" for n in numbers
    )
    calls = "".join(f"  f{n}(args);\n" for n in numbers[::10])
    write_files(
        root,
        skill_files(entry=f"{''.join(functions)}export function action(args) {{\n{calls}  return 1;\n}}\n"),
    )


def long_action(root: Path, lines: int) -> None:
    reads = "".join(f"  const v{n} = JSON.parse(promptText).field{n}.length;\n" for n in range(lines))
    write_files(
        root, skill_files(entry=f"export function action({{ promptText }}) {{\n{reads}  return 1;\n}}\n")
    )


def former_skills(root: Path, count: int) -> None:
    entry = "export const action = ({ prompt, recursiveAgent }) => prompt + recursiveAgent.getStartDir();\n"
    write_files(root, {"package.json": "{}"})
    for number in range(count):
        write_files(root / f".AchillesSkills/s{number}", {"cgskill.md": DESCRIPTOR, "index.mjs": entry})


def unexported_actions(root: Path, count: int) -> None:
    for number in range(count):
        write_files(root, skill_files(f"s{number}", "function action() { return 1; }\n"))


def failing_examples(root: Path, count: int) -> None:
    example = '[[example]]\nname = "one"\nprompt = "a"\nresult = "b"\n'
    for number in range(count):
        write_files(root, skill_files(f"s{number}", files={"examples.toml": example}))


def long_examples_file(root: Path, count: int) -> None:
    examples = "".join(f'[[example]]\nname = "{it}"\nprompt = "a"\nresult = "b"\n\n' for it in range(count))
    write_files(root, skill_files(files={"examples.toml": examples}))


def untested_skills(root: Path, count: int) -> None:
    for number in range(count):
        write_files(root, skill_files(f"s{number}", files={f"data/{it}.txt": "a" for it in range(8)}))


_CASES = (
    ("Checking a module of {} lines", long_module, 3000, "check --no-cache"),
    ("Checking an action of {} lines", long_action, 300, "check --no-cache"),
    ("Migrating {} skills", former_skills, 20, "migrate --to main"),
    ("Fixing {} skills", unexported_actions, 20, "check --fix --unsafe-fixes"),
    ("Updating the examples of {} skills", failing_examples, 10, "test --update"),
    ("Updating {} examples of one skill", long_examples_file, 30, "test --update"),
    ("Drafting {} skills", untested_skills, 10, "draft --diff"),
)


def measure_growth(folder: Path) -> None:
    for work, make, size, command in _CASES:
        rounds = [[_cpu_seconds(folder, make, it, command) for it in (size, size * 10)] for _ in range(3)]
        small, large = map(statistics.median, zip(*rounds, strict=True))
        row(work.format(f"{size * 10:,}"), versus(large, small, f"{size:,}"), "11 ×")


def _cpu_seconds(folder: Path, make: Callable[[Path, int], None], size: int, command: str) -> float:
    make(folder, size)
    before = os.times()
    subprocess.run([CSKILL, *command.split()], cwd=folder, capture_output=True, check=True)
    after = os.times()
    shutil.rmtree(folder)
    return after.children_user + after.children_system - before.children_user - before.children_system
