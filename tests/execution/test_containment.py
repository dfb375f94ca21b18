import asyncio
import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from cskill.execution.processes import connection, process
from tests.execution.support import is_running, wait_until
from tests.support.command import CSKILL
from tests.support.systems import posix_only

# Prints the ids of the host, a plain child, and a grandchild whose parent is gone, in a session of its own.
SPAWNS = """import { execFileSync, spawn } from 'node:child_process';
export async function action({ promptText }) {
    const sleep = ['-e', 'setTimeout(() => {}, 120000)'];
    const child = spawn(process.execPath, sleep, { stdio: 'inherit' });
    const env = promptText === 'bare' ? '{ PATH: process.env.PATH }' : 'process.env';
    const orphan = execFileSync(process.execPath, ['-e', `
        const options = { detached: true, stdio: 'ignore', env: ${env} };
        const child = require('child_process').spawn(process.execPath, ${JSON.stringify(sleep)}, options);
        child.unref(); console.log(String(child.pid));`]);
    console.log(JSON.stringify([process.pid, child.pid, Number(orphan)]));
    setInterval(() => {}, 1000);
    %s
}"""


@pytest.fixture(params=["native"] if os.name == "nt" else ["native", "portable"])
def platform(request, monkeypatch):
    """`portable` is what macOS uses: a marked environment, and a channel over loopback."""
    if request.param == "portable":
        monkeypatch.setattr(process, "CAN_ADOPT", False)
        monkeypatch.setattr(connection, "CAN_PASS_SOCKETS", False)


@pytest.mark.parametrize(
    ("ending", "phase"), [("return 1;", None), ("process.exit(0);", "crash"), ("for (;;);", "cancelled")]
)
async def test_no_process_outlives_a_run(workspace, platform, ending, phase):
    workspace.skill("demo", SPAWNS % ending)
    stop = asyncio.Event()
    on_event = (lambda _: stop.set()) if phase == "cancelled" else None
    needs_no_mark = process.CAN_ADOPT or os.name == "nt"
    outcome = await workspace.run(prompt="bare" if needs_no_mark else "", on_event=on_event, stop=stop)
    assert (outcome.error and outcome.error.phase) == phase
    pids = json.loads(outcome.stdout)
    if not process.CAN_ADOPT:
        wait_until(lambda: not any(map(is_running, pids)))
    assert [pid for pid in pids if is_running(pid)] == []


@posix_only
async def test_cancelling_the_task_ends_the_processes_first(workspace):
    workspace.skill("demo", SPAWNS % "for (;;);")
    printed = asyncio.Queue()
    running = asyncio.create_task(workspace.run(on_event=printed.put_nowait))
    pids = json.loads((await asyncio.wait_for(printed.get(), 60)).text)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert [pid for pid in pids if is_running(pid)] == []


@posix_only
@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGTERM"])
async def test_a_signal_to_the_guard_ends_the_processes(workspace, platform, name):
    workspace.skill("demo", SPAWNS % "for (;;);")
    printed = asyncio.Queue()
    running = asyncio.create_task(workspace.run(on_event=printed.put_nowait))
    pids = json.loads((await asyncio.wait_for(printed.get(), 60)).text)
    psutil.Process(pids[0]).parent().send_signal(getattr(signal, name))
    assert (await running).error.phase == "crash"
    wait_until(lambda: not any(map(is_running, pids)))


@posix_only
async def test_a_skill_starts_with_no_signal_blocked(workspace):
    code = """import signal

def action(args):
    return str(len(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
"""
    workspace.python_skill("demo", code)
    assert (await workspace.run()).result == "0"


async def test_every_guard_reports_a_program_that_cannot_start(tmp_path, platform):
    printed, missing = [], str(tmp_path / "missing")
    child = process.ChildProcess(
        process.Start([missing], str(tmp_path), os.environ), lambda stream, text: printed.append(text)
    )
    with suppress(ConnectionError):
        reader, writer = await connection.start_connected(child)
        await reader.read()
        writer.close()
    await child.close()
    assert child.status == 126
    assert "".join(printed).startswith(f"Cannot start {missing}: ")


@pytest.mark.parametrize("turns", range(10))
async def test_a_run_can_be_stopped_at_any_turn_of_its_start(workspace, platform, turns):
    workspace.skill("demo", "export function action() { for (;;); }")
    stop, before = asyncio.Event(), set(psutil.Process().children(recursive=True))
    running = asyncio.create_task(workspace.run(stop=stop))
    for turn in range(turns + 5):
        if turn == turns:
            stop.set()
        await asyncio.sleep(0)
        time.sleep(0.03)  # As on a busy machine, the new process gets ahead of the event loop.
    done, _ = await asyncio.wait([running], timeout=20)
    assert [task.result().error.phase for task in done] == ["cancelled"]
    wait_until(lambda: set(psutil.Process().children(recursive=True)) <= before)


@pytest.mark.parametrize(
    ("name", "code"),
    # On Windows, SIGTERM kills.
    [("SIGTERM", 1)] if os.name == "nt" else [("SIGKILL", -9), ("SIGTERM", 130), ("SIGINT", 130)],
)
def test_no_process_outlives_cskill_itself(workspace, name, code):
    workspace.skill("demo", SPAWNS % "for (;;);")
    with subprocess.Popen([*CSKILL, "run", "demo"], cwd=workspace.root, stderr=subprocess.PIPE) as command:
        pids = json.loads(command.stderr.readline())
        command.send_signal(getattr(signal, name))
        assert command.wait(60) == code
    wait_until(lambda: not any(map(is_running, pids)))


async def test_the_python_child_works_on_every_platform(workspace, platform):
    workspace.python_skill(
        "demo",
        """import subprocess, sys, threading, time
def action(args):
    threading.Thread(target=time.sleep, args=[600]).start()
    print("é", end="")
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    return [sys.stdin.read(), child.pid]""",
    )
    outcome = await workspace.run()
    assert (outcome.result[0], outcome.stdout) == ("", "é")
    wait_until(lambda: not is_running(outcome.result[1]))


@pytest.mark.parametrize("body", ["for (;;);", "await new Promise(() => {});"])
async def test_a_skill_that_never_ends_times_out(workspace, body):
    workspace.skill("demo", f"export async function action() {{ {body} }}")
    error = (await workspace.run(timeout=0.5)).error
    assert (error.phase, error.message) == ("timeout", "The skill timed out after 0.5 s and was stopped.")


async def test_a_flood_is_capped_and_the_result_still_comes(workspace):
    (workspace.root / "cskill.toml").write_text("[limits]\noutput = 1000\n")
    flood = "for (let n = 0; n < 200; n++) process.stdout.write('é'.repeat(100000));"
    workspace.skill("demo", f"export function action() {{ {flood} console.error('last'); return 1; }}")
    events = []
    outcome = await workspace.run(on_event=events.append)
    assert (outcome.result, outcome.stdout, outcome.stderr, outcome.truncated) == (
        1,
        "é" * 1000,
        "last\n",
        True,
    )
    assert sum(len(event.text) for event in events) == 1005


async def test_all_output_is_kept_when_the_skill_exits(workspace):
    workspace.skill(
        "demo", "export function action() {\n  console.log('x'.repeat(500000));\n  process.exit(3);\n}"
    )
    outcome = await workspace.run()
    assert (outcome.error.phase, len(outcome.stdout)) == ("crash", 500001)
    assert "process.exit(3)" in outcome.error.message
    assert workspace.places(outcome.error) == ["skills/demo/src/index.mjs:3"]


async def test_standard_input_is_empty(workspace):
    workspace.skill(
        "demo", "import fs from 'node:fs';\nexport const action = () => fs.readFileSync(0, 'utf8');"
    )
    assert await workspace.result() == ""


@pytest.mark.parametrize(
    "body",
    [
        "Promise.reject(new RangeError('stray')); return 1;",
        "setTimeout(() => { throw new RangeError('stray'); }); await new Promise(() => {});",
    ],
)
async def test_a_stray_error_is_a_crash_as_in_production(workspace, body):
    workspace.skill("demo", f"export async function action() {{\n{body}\n}}")
    error = (await workspace.run()).error
    assert (error[:3], workspace.places(error)) == (
        ("crash", "stray", "RangeError"),
        ["skills/demo/src/index.mjs:2"],
    )


@posix_only
async def test_a_killed_host_is_a_crash(workspace):
    workspace.skill("demo", "export const action = () => process.kill(process.pid, 'SIGKILL');")
    error = (await workspace.run()).error
    assert error.phase == "crash"
    assert "SIGKILL" in error.message


async def test_large_prompts_and_results_pass_whole_up_to_a_limit(workspace, monkeypatch):
    workspace.skill("demo", "export const action = ({ promptText }) => promptText + '\\ud800';")
    prompt = "😀\u2028\n" * 300_000
    assert await workspace.result(prompt=prompt) == prompt + "\ud800"
    monkeypatch.setattr(connection, "MAX_MESSAGE", 100_000)
    assert (await workspace.run(prompt=prompt)).error.phase == "result"


async def test_a_listener_that_raises_is_not_lost(workspace):
    def closed(_):
        raise BrokenPipeError

    workspace.skill("demo", "export const action = () => (console.log('x'), 1);")
    with pytest.raises(BrokenPipeError):
        await workspace.run(on_event=closed)
