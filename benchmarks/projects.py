"""Checks of a whole project, uncached and after one edit. A project of the user's is timed in a copy."""

import json
import math
import shutil
import subprocess
import time
from itertools import count
from pathlib import Path

from benchmarks import peers
from benchmarks.timing import row, seconds, versus

_LARGE = 400
_REPEATS = 21
_UNCACHED = [*peers.CHECK, "--no-cache"]


def measure_project(project: Path, scratch: Path) -> None:
    copy = _copy(project, scratch / "one")
    skills = _skills(copy)
    if not _entries(skills):
        times = seconds({"ours": _UNCACHED, "agnix": peers.agnix()}, copy, _REPEATS)
        work = f"{project.name}, {len(skills)} `SKILL.md` skills, `--no-cache`"
        row(work, versus(times["ours"], times["agnix"], "agnix"), "5 ×")
        return
    against_tsc(project.name, copy, "1.75 ×")
    copies = math.ceil(_LARGE / len(skills))
    large = scratch / "many"
    for number in range(copies):
        # No two files are the same, so no tool can share work between the copies.
        for module in _copy(project, large / f"copy-{number}").rglob("*.*js"):
            _append(module, f"// Copy {number}.")
    against_tsc(f"{project.name} {copies} times", large, "2.3 ×")


def against_tsc(name: str, project: Path, uncached_target: str) -> None:
    skills = _skills(project)
    tsc = peers.tsc(project.with_name(project.name + "-tsc"), skills)
    times = seconds({"ours": _UNCACHED, "tsc": tsc}, project, _REPEATS)
    work = f"{name}, {len(skills):,} skills"
    row(f"{work}, `--no-cache`", versus(times["ours"], times["tsc"], "tsc"), uncached_target)
    entries, edits = _entries(skills), count()

    def edit() -> None:
        """Each skill has its turn, so that no easy one decides the median."""
        number = next(edits)
        _append(entries[number % len(entries)], f"export const edit{number} = {number};")
        time.sleep(0.15)  # Nobody starts a check sooner after saving.

    times = seconds({"ours": peers.CHECK, "tsc": [*tsc, "--incremental"]}, project, _REPEATS, edit)
    row(
        f"{work}, after one edit",
        versus(times["ours"], times["tsc"], "`tsc --incremental`"),
        "1.0 ×; aim 0.5",
    )


def _copy(project: Path, to: Path) -> Path:
    shutil.copytree(project, to, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    (to / ".git").mkdir()  # It marks the root of a project.
    return to


def _append(path: Path, line: str) -> None:
    # Through a link, the line could reach the user's own file.
    if path.is_file() and path.resolve() == path:
        with path.open("a") as file:
            file.write(f"\n{line}\n")


def _skills(project: Path) -> list[Path]:
    listed = subprocess.run([peers.CSKILL, "list", "--format", "json"], cwd=project, capture_output=True)
    return [project / skill["path"] for skill in json.loads(listed.stdout)["skills"]]


def _entries(skills: list[Path]) -> list[Path]:
    return [entry for skill in skills if (entry := skill / "src/index.mjs").exists()]
