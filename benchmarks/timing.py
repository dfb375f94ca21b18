"""Times commands against each other, and prints the rows of the table."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def seconds(
    commands: dict[str, list[str]],
    cwd: Path,
    repeats: int,
    before_each_round: Callable[[], None] = lambda: None,
) -> dict[str, float]:
    """Medians after one warm-up. The commands take turns, so that all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(repeats + 1):
        before_each_round()
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def row(work: str, result: str, target: str) -> None:
    print(f"| {work} | {result} | {target} |", flush=True)


def versus(ours: float, theirs: float, name: str) -> str:
    return f"{ours * 1000:,.0f} ms, {ours / theirs:.2f} × {name} ({theirs * 1000:,.0f} ms)"
