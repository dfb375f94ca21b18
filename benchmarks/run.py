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

from benchmarks import make_workspace, server
from benchmarks.examples import measure_examples
from benchmarks.timing import row, seconds, versus

PEERS = Path(__file__).resolve().parents[1] / ".rigs/peers"
PEER_PACKAGES = ["oxlint@1", "typescript@7", "eslint@9", "eslint-plugin-import@2"]
CSKILL = [shutil.which("cskill", path=os.path.dirname(sys.executable)), "check", "--format", "json"]
TSCONFIG = {
    "compilerOptions": {
        **dict.fromkeys(("allowJs", "checkJs", "noEmit", "skipLibCheck"), True),
        "module": "nodenext",
        "strict": False,
    },
    "include": ["skills", "lib"],
}
ESLINT_CONFIG = """import plugin from %s;
export default [{ plugins: { import: plugin }, rules: { 'import/no-unresolved': 2, 'import/named': 2 },
    languageOptions: { ecmaVersion: 'latest' } }];
"""


def peer(name: str, *arguments: str) -> list[str]:
    return [str(PEERS / "node_modules/.bin" / name), *arguments]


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
    report = json.loads(subprocess.run(CSKILL, cwd=workspace, capture_output=True).stdout)
    found = {(Path(d["skill"]).name, d["rule"]) for d in report["diagnostics"] if d["severity"] == "error"}
    return f"{len(found & planted)} of {len(planted)}, {len(found - planted)} false"


def measure_commands(thousand: Path, large: Path) -> None:
    (thousand / "tsconfig.json").write_text(json.dumps(TSCONFIG))
    plugin = (PEERS / "node_modules/eslint-plugin-import/lib/index.js").as_uri()
    (thousand / "eslint.config.mjs").write_text(ESLINT_CONFIG % json.dumps(plugin))
    row("1,000 skills, faults found", accuracy(thousand), "100 of 100, 0 false")
    cold, one = [*CSKILL, "--no-cache"], [*CSKILL, "skills/skill-00000"]
    oxlint = peer("oxlint", "--import-plugin", "-D", "import/named", "skills")
    whole = seconds({"cold": cold, "warm": CSKILL, "tsc": peer("tsc"), "oxlint": oxlint}, thousand, 31)
    row("The same, `--no-cache`", versus(whole["cold"], whole["tsc"], "tsc"), "1.25 ×; aim 1.0")
    row("The same, nothing changed", versus(whole["warm"], whole["oxlint"], "oxlint"), "0.5 ×")
    eslint = seconds({"eslint": peer("eslint", "skills")}, thousand, 1)["eslint"]
    row("ESLint on the same", f"{eslint * 1000:,.0f} ms", "")
    for command, label in ((cold, "`--no-cache`"), (CSKILL, "nothing changed")):
        sizes = {"small": [*command, thousand.name], "large": [*command, large.name]}
        sized = seconds(sizes, large.parent, 5)
        row(f"10,000 skills, {label}", versus(sized["large"], sized["small"], "1,000"), "11 ×")
    shutil.rmtree(os.environ["CSKILL_CACHE_DIR"])
    row("10,000 skills, memory while filling the cache", f"{peak_megabytes(CSKILL, large):.0f} MB", "500 MB")
    single = seconds({"cold": [*one, "--no-cache"], "warm": one, "node": ["node", "-e", "0"]}, thousand, 21)
    for name, label in (("cold", "`--no-cache`"), ("warm", "nothing changed")):
        row(f"One skill of the 1,000, {label}", versus(single[name], single["node"], "`node -e 0`"), "5 ×")


def measure_project(project: Path, scratch: Path) -> None:
    """A project of the user's. tsc gets the skills' folders, and follows their imports as cskill does."""
    listed = subprocess.run([CSKILL[0], "list", "--format", "json"], cwd=project, capture_output=True)
    folders = [str(project / skill["path"]) for skill in json.loads(listed.stdout)["skills"]]
    (scratch / "tsconfig.json").write_text(json.dumps({**TSCONFIG, "include": folders}))
    times = seconds({"cold": [*CSKILL, "--no-cache"], "tsc": peer("tsc", "-p", str(scratch))}, project, 15)
    work = f"{project.name}, {len(folders)} skills, `--no-cache`"
    row(work, versus(times["cold"], times["tsc"], "tsc"), "1.25 ×; aim 1.0")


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
    if not (PEERS / "node_modules").exists():
        subprocess.run(
            [shutil.which("npm"), "install", "--silent", "--prefix", PEERS, *PEER_PACKAGES], check=True
        )
    # Extra certificates slow every start of Node, which would flatter each ratio.
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CSKILL_CACHE_DIR"] = os.path.join(scratch, "cache")
        workspaces = {size: Path(scratch).resolve() / str(size) for size in (10, 1000, 10_000)}
        parts = sys.argv[1:] or ["commands", "server", "examples"]
        for size, folder in sorted(workspaces.items()) if {"commands", "server"} & set(parts) else ():
            make_workspace.main(folder, size)
        print("| Work | Measured | Target |\n|---|---|---|")
        for project in filter(os.path.isdir, set(parts) - {"commands", "server", "examples"}):
            measure_project(Path(project).resolve(), Path(scratch))
        if "commands" in parts:
            measure_commands(workspaces[1000], workspaces[10_000])
        if "server" in parts:
            measure_server(workspaces)
        if "examples" in parts:
            measure_examples(Path(scratch).resolve() / "examples")


if __name__ == "__main__":
    main()
