"""The language server's rows of the speed table.

Each function takes a workspace made by `make_workspace.py` and drives the real server over stdio.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.lsp_client import Client
from tests.support.workspaces import skill_files, write_files

ENTRY = "skills/skill-00000/src/index.mjs"
"""It has no fault."""
_PATIENCE = 900


def keystroke(workspace: Path, count: int = 300) -> dict[str, float]:
    """Milliseconds from an edit to its diagnostics. Every other edit leaves a syntax error."""
    with _checked(workspace) as client:
        times = []
        for number in range(count):
            times.append(_timed(lambda number=number: _type(client, number)))
            time.sleep(0.03)  # A fast typist.
    return {"median_ms": statistics.median(times), "p95_ms": statistics.quantiles(times, n=20)[-1]}


def start(workspace: Path, repeats: int = 7) -> dict[str, float]:
    """Milliseconds from starting the process to an open file's diagnostics, against importing pygls."""

    def first_diagnostics() -> float:
        began = time.perf_counter()
        with _server(workspace) as client:
            client.open(ENTRY)
            client.wait(lambda: client.uri(ENTRY) in client.published)
            return (time.perf_counter() - began) * 1000

    importing = [sys.executable, "-I", "-c", "import pygls.lsp.server"]
    return _against(first_diagnostics, importing, repeats)


def idle(workspace: Path, seconds: float = 10) -> dict[str, float]:
    """The share of one core that the server and its helpers use when nothing happens."""
    with _checked(workspace) as client:
        time.sleep(15)  # V8 gives memory back once, some eight seconds after its last work.
        before = _cpu_seconds(client)
        time.sleep(seconds)
        return {"cpu_percent": (_cpu_seconds(client) - before) / seconds * 100}


def memory(workspace: Path, edits: int = 10_000) -> dict[str, float]:
    """Resident megabytes after a tenth of the edits and after all; for the recycled helpers, the peak."""
    with _checked(workspace) as client:
        server = psutil.Process(client.process.pid)
        early = helpers = 0
        for number in range(edits):
            _type(client, number)
            if number % 50 == 0:
                helpers = max(helpers, sum(map(_resident, server.children(recursive=True))))
                client.received.clear()
            if number == edits // 10:
                early = _resident(server)
        return {
            "early_mb": early / 1e6,
            "final_mb": _resident(server) / 1e6,
            "helpers_peak_mb": helpers / 1e6,
        }


def megabytes(workspace: Path) -> float:
    """Resident memory of the server and its helpers, once every skill is checked."""
    with _checked(workspace) as client:
        server = psutil.Process(client.process.pid)
        return sum(map(_resident, (server, *server.children(recursive=True)))) / 1e6


def trivial_run(repeats: int = 21) -> dict[str, float]:
    """Milliseconds for `cskill.run` of a one-line skill on the built-in engine, against `node -e 0`."""
    with tempfile.TemporaryDirectory() as folder, _server(write_files(Path(folder), skill_files())) as client:

        def run() -> None:
            assert client.execute("cskill.run", skill="skills/demo", prompt="hi")["result"] == "HI"

        client.skills()
        run()
        return _against(lambda: _timed(run), [shutil.which("node") or "node", "-e", "0"], repeats)


@contextmanager
def _server(workspace: Path) -> Iterator[Client]:
    client = Client(Path(workspace).resolve(), patience=_PATIENCE)
    try:
        yield client.initialize()
    finally:
        client.stop()


@contextmanager
def _checked(workspace: Path) -> Iterator[Client]:
    with _server(workspace) as client:
        client.open(ENTRY)
        client.change(ENTRY, "0;\n", (0, 0))
        client.skills()
        yield client


def _type(client: Client, number: int) -> None:
    """Rewrites the first line, to a text that the server has never seen."""
    version = client.change(ENTRY, f"const typed{number} = {'' if number % 2 else 0};\n", (0, 0), (1, 0))
    client.wait(lambda: client.published[client.uri(ENTRY)].get("version") == version)
    assert len(client.published[client.uri(ENTRY)]["diagnostics"]) == number % 2


def _against(measure: Callable[[], float], baseline: list[str], repeats: int) -> dict[str, float]:
    """The two take turns, so that both meet the same noise."""
    pairs = [(measure(), _timed(lambda: subprocess.run(baseline, check=True))) for _ in range(repeats)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return {"median_ms": ours, "baseline_ms": theirs, "ratio": ours / theirs}


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def _cpu_seconds(client: Client) -> float:
    server = psutil.Process(client.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(recursive=True)))


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
