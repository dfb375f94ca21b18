"""Generates the skills beside this file with the configured model, and counts how many then work.

A skill that was written is judged afresh, by `cskill check` and `cskill test` on disk. Then it meets the
held-out examples, which neither the model nor the verification saw. A round trip starts from the code in
`code/`: the model writes the specs, the code is deleted, and the model writes it again.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
COSTS = ("calls", "inputTokens", "outputTokens")


class Trial(NamedTuple):
    name: str
    report: dict[str, Any]
    """The skill's part of the `generate` JSON."""
    works: bool
    is_broken: bool
    passes_held_out: bool
    seconds: float

    @property
    def needed_no_repair(self) -> bool:
        return self.works and max(self.report["attempts"].values()) == 1

    @property
    def verdict(self) -> str:
        if self.is_broken:
            return "BROKEN SKILL WRITTEN"
        if not self.works:
            return "not written"
        verdict = "first reply" if self.needed_no_repair else "after repair"
        return verdict if self.passes_held_out else f"{verdict}, but fails a held-out example"


def cskill(*arguments: str, cwd: Path) -> tuple[bool, dict[str, Any]]:
    """Whether the command succeeded, and its JSON. One that cannot do its job ends the benchmark."""
    command = [sys.executable, "-I", "-m", "cskill", *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(done.stderr)
    return done.returncode == 0, json.loads(done.stdout)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def set_up(name: str, workspace: Path) -> Path:
    """A skill that names the shared files gets them, with a sibling that uses them."""
    folder = shutil.copytree(HERE / "skills" / name, workspace / "skills" / name)
    if any(b"lib/" in text for text in contents(folder / "specs").values()):
        shutil.copytree(HERE / "application", workspace, dirs_exist_ok=True)
    return folder


def try_round_trip(name: str, workspace: Path, attempts: int) -> Trial:
    folder = set_up(name, workspace)
    shutil.rmtree(folder / "specs")
    shutil.copytree(HERE / "code" / name, folder / "src")
    before, code, began = contents(folder), contents(folder / "src"), time.monotonic()
    is_written, outcome = cskill("spec", name, "--attempts", str(attempts), cwd=workspace)
    [report] = outcome["skills"]
    is_harmed = contents(folder / "src") != code or (not is_written and contents(folder) != before)
    if is_harmed or not is_written:
        return Trial(name, report, False, is_harmed, False, time.monotonic() - began)
    shutil.rmtree(folder / "src")
    trial = generate(name, folder, attempts)
    totals = {key: report[key] + trial.report[key] for key in COSTS}
    totals["attempts"] = report["attempts"] | trial.report["attempts"]
    return trial._replace(report=trial.report | totals, seconds=time.monotonic() - began)


def try_skill(name: str, workspace: Path, attempts: int) -> Trial:
    return generate(name, set_up(name, workspace), attempts)


def generate(name: str, folder: Path, attempts: int) -> Trial:
    before, began = contents(folder), time.monotonic()
    _, outcome = cskill("generate", name, "--attempts", str(attempts), cwd=folder.parent.parent)
    seconds = time.monotonic() - began
    [report] = outcome["skills"]
    is_written = contents(folder) != before
    works = is_written and all(cskill(job, cwd=folder)[0] for job in ("check", "test"))
    shutil.copy(HERE / "held-out" / f"{name}.toml", folder / "examples.toml")
    passes_held_out = works and cskill("test", cwd=folder)[0]
    return Trial(name, report, works, is_written and not works, passes_held_out, seconds)


def print_summary(trials: list[Trial]) -> None:
    counts = {
        "Working on the first reply": sum(trial.needed_no_repair for trial in trials),
        "Working after repair, those included": sum(trial.works for trial in trials),
        "Passing the held-out examples too": sum(trial.passes_held_out for trial in trials),
        "Broken skills written": sum(trial.is_broken for trial in trials),
    }
    print()
    for label, number in counts.items():
        print(f"{label}: {number} of {len(trials)}")
    calls, tokens_in, tokens_out = (sum(trial.report[key] for trial in trials) for key in COSTS)
    print(f"{calls} model calls, {tokens_in:,} tokens in, {tokens_out:,} out")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="default: all")
    parser.add_argument("--round-trip", action="store_true", help="from code to spec to code")
    parser.add_argument("--attempts", type=int, default=3, help="model calls for each module")
    parser.add_argument("--rounds", type=int, default=1, help="how often to try each skill")
    parser.add_argument("--verbose", action="store_true", help="show why each skill was not written")
    arguments = parser.parse_args()
    names = sorted(path.name for path in (HERE / ("code" if arguments.round_trip else "skills")).iterdir())
    attempt = try_round_trip if arguments.round_trip else try_skill
    if unknown := set(arguments.skills) - set(names):
        parser.error(f"there is no skill {min(unknown)}")
    trials = []
    for name in (arguments.skills or names) * arguments.rounds:
        with tempfile.TemporaryDirectory() as workspace:
            trial = attempt(name, Path(workspace), arguments.attempts)
        trials.append(trial)
        print(
            f"{name:12} {trial.report['calls']:2} calls {trial.seconds:5.0f} s  {trial.verdict}", flush=True
        )
        if trial.report["error"] and (arguments.verbose or not trial.report["outputTokens"]):
            print("    " + trial.report["error"].replace("\n", "\n    "), flush=True)
    print_summary(trials)
    return 1 if any(trial.is_broken for trial in trials) else 0


if __name__ == "__main__":
    sys.exit(main())
