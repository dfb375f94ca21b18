"""The speed table, side by side with its peers: `make bench`. Run it on an otherwise idle machine."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import make_workspace, peers, server
from benchmarks.examples import measure_examples
from benchmarks.growth import measure_growth
from benchmarks.peers import CHECK
from benchmarks.projects import against_tsc, measure_project
from benchmarks.timing import row, seconds, versus

PARTS = ("commands", "server", "examples", "growth")


def peak_megabytes(command: list[str], cwd: Path) -> float:
    """The largest sum of resident memory over the command and its helpers. Shared pages count in each."""
    process, peak = psutil.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
        time.sleep(0.02)
    return peak / 1e6


def accuracy(workspace: Path) -> str:
    planted = set(json.loads((workspace / "faults.json").read_text()).items())
    report = json.loads(subprocess.run(CHECK, cwd=workspace, capture_output=True).stdout)
    found = {(Path(d["skill"]).name, d["rule"]) for d in report["diagnostics"] if d["severity"] == "error"}
    return f"{len(found & planted)} of {len(planted)}, {len(found - planted)} false"


def measure_commands(thousand: Path, large: Path) -> None:
    row("1,000 skills, faults found", accuracy(thousand), "100 of 100, 0 false")
    cold, one = [*CHECK, "--no-cache"], [*CHECK, "skills/skill-00000"]
    whole = seconds({"warm": CHECK, "oxlint": peers.oxlint()}, thousand, 31)
    row("The same, nothing changed", versus(whole["warm"], whole["oxlint"], "oxlint"), "0.5 ×")
    eslint = seconds({"eslint": peers.eslint(thousand)}, thousand, 1)["eslint"]
    row("ESLint on the same", f"{eslint * 1000:,.0f} ms", "")
    against_tsc("Generated", thousand, "2.3 ×")
    for command, label in ((cold, "`--no-cache`"), (CHECK, "nothing changed")):
        sizes = {"small": [*command, thousand.name], "large": [*command, large.name]}
        sized = seconds(sizes, large.parent, 5)
        row(f"10,000 skills, {label}", versus(sized["large"], sized["small"], "1,000"), "11 ×")
    shutil.rmtree(os.environ["CSKILL_CACHE_DIR"])
    row("10,000 skills, memory while filling the cache", f"{peak_megabytes(CHECK, large):.0f} MB", "500 MB")
    single = seconds({"cold": [*one, "--no-cache"], "warm": one, "node": ["node", "-e", "0"]}, thousand, 21)
    for name, label in (("cold", "`--no-cache`"), ("warm", "nothing changed")):
        row(f"One skill of the 1,000, {label}", versus(single[name], single["node"], "`node -e 0`"), "5 ×")


def measure_server(workspaces: dict[int, Path]) -> None:
    def compared(result: dict[str, float], name: str) -> str:
        return versus(result["median_ms"] / 1000, result["baseline_ms"] / 1000, name)

    for size in (10, 1000):
        typed = server.keystroke(workspaces[size])
        row(f"Keystroke to diagnostics, {size:,} skills", f"95% within {typed['p95_ms']:.0f} ms", "20 ms")
    for size in (10, 1000, 10_000):
        row(
            f"Server start, {size:,} skills",
            compared(server.start(workspaces[size]), "importing pygls"),
            "1.5 ×",
        )
    row("Idle server, 1,000 skills", f"{server.idle(workspaces[1000])['cpu_percent']:.1f}% of a core", "none")
    row("Server memory, 10,000 skills", f"{server.megabytes(workspaces[10_000]):.0f} MB", "500 MB")
    used = server.memory(workspaces[1000])
    growth = (
        "{early_mb:.0f} MB after 1,000, {final_mb:.0f} MB after all; "
        "Node helper at most {helpers_peak_mb:.0f} MB"
    )
    row("Memory over 10,000 edits", growth.format(**used), "flat")
    row("A trivial run through the server", compared(server.trivial_run(), "`node -e 0`"), "2.5 ×")


def main() -> None:
    parts = sys.argv[1:] or PARTS
    projects = [Path(part).resolve() for part in parts if part not in PARTS]
    for missing in (project for project in projects if not project.is_dir()):
        sys.exit(f"{missing} is not a folder, nor one of {', '.join(PARTS)}.")
    if projects or "commands" in parts:
        peers.install()
    # Extra certificates slow every start of Node, which would flatter each ratio.
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CSKILL_CACHE_DIR"] = os.path.join(scratch, "cache")
        os.environ["CSKILL_STATE_DIR"] = os.path.join(scratch, "state")
        workspaces = {size: Path(scratch).resolve() / str(size) for size in (10, 1000, 10_000)}
        for size, folder in sorted(workspaces.items()) if {"commands", "server"} & set(parts) else ():
            make_workspace.main(folder, size)
        print("| Work | Measured | Target |\n|---|---|---|")
        for number, project in enumerate(projects):
            measure_project(project, Path(scratch).resolve() / f"project-{number}")
        if "commands" in parts:
            measure_commands(workspaces[1000], workspaces[10_000])
        if "server" in parts:
            measure_server(workspaces)
        if "examples" in parts:
            measure_examples(Path(scratch).resolve() / "examples")
        if "growth" in parts:
            measure_growth(Path(scratch).resolve() / "growth")


if __name__ == "__main__":
    main()
