"""Starts a child, and sees to it that no process outlives it. Its arguments are `MARK PROGRAM ARGUMENT…`.

This is a process of its own so that it still acts when cskill has been killed. Its standard input is a
lifeline: a byte, or the end of input, ends everything. It exits with the child's status.

It starts before every run, so it imports as little as it can. Linux has a quicker and surer way, in
`linux_guard.py`.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable

from cskill.execution.processes.exit_status import exit_like_child, exit_unstarted

MARK_VARIABLE = "CSKILL_RUN"

_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000


def _when_told_to_stop(stop: Callable[[], object]) -> None:
    def watch_lifeline() -> None:
        os.read(0, 1)
        stop()

    threading.Thread(target=watch_lifeline, daemon=True).start()
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: stop())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def _join_job() -> bool:
    """Windows keeps all our descendants in the job, however they were detached, and ends them with us."""
    if sys.platform != "win32":
        return False
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job, this_process = ctypes.c_void_p(kernel.CreateJobObjectW(None, None)), ctypes.c_void_p(-1)
    # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION in which only the flags, after two times, are set.
    size = 144 if ctypes.sizeof(ctypes.c_void_p) == 8 else 112
    limits = (ctypes.c_uint64 * (size // 8))(0, 0, _KILL_ON_JOB_CLOSE)
    return bool(
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, size)
        and kernel.AssignProcessToJobObject(job, this_process)
    )


def _guard_by_job(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    _when_told_to_stop(child.kill)
    return child.wait()


def _guard_by_mark(command: list[str], mark: str) -> int:
    """Elsewhere, an orphan is known by its process group or by a variable that it inherited.

    So one that has left its group and also cleared its environment is missed.
    """
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        env={**os.environ, MARK_VARIABLE: mark},
        close_fds=False,
        start_new_session=True,
    )
    import psutil

    sweeping = threading.RLock()

    def sweep() -> None:
        with sweeping:
            doomed = psutil.Process().children(recursive=True)
            for process in psutil.process_iter():
                with contextlib.suppress(psutil.Error, OSError):
                    if process.environ().get(MARK_VARIABLE) == mark:
                        doomed += [process, *process.children(recursive=True)]
            if os.name == "posix":
                with contextlib.suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
            for process in doomed:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    _when_told_to_stop(sweep)
    status = child.wait()
    sweep()
    return status


def main() -> None:
    mark, *command = sys.argv[1:]
    try:
        exit_like_child(_guard_by_job(command) if _join_job() else _guard_by_mark(command, mark))
    except OSError as error:
        exit_unstarted(command[0], error)
