"""Starts a host, and sees to it that no process outlives it: `python warden.py MARK PROGRAM ARGUMENT…`.

This is a process of its own so that it still acts when cskill has been killed. Its standard input is a
lifeline: a byte, or the end of input, ends everything. It exits with the host's status.

It starts before every run, so it imports as little as it can, and nothing of cskill.
"""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MARK_VARIABLE = "CSKILL_RUN"
ADOPT = "adopt"
"""In place of a mark: find descendants by adopting them, which only Linux allows."""

_PR_SET_CHILD_SUBREAPER = 36
_SIGKILL = 9


def _when_told_to_stop(stop: "Callable[[], object]") -> None:
    def watch_lifeline() -> None:
        os.read(0, 1)
        stop()

    _thread.start_new_thread(watch_lifeline, ())
    signal = __import__("_signal")  # Without the enums, which are slow to import.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def _kill(pid: int) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.kill(pid, _SIGKILL)
    except OSError:
        pass


def _adopt_orphans() -> None:
    arguments = (_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        # The public module would add a twentieth to the time of a trivial run.
        raw = __import__("_ctypes")
        raw.call_function(raw.dlsym(raw.dlopen(None), "prctl"), arguments)
    except AttributeError:
        import ctypes

        ctypes.CDLL(None).prctl(*arguments)


def _guard_by_adoption(command: list[str]) -> int:
    """Orphans become our children, however they were detached, so none can slip away."""
    _adopt_orphans()
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    host = os.posix_spawn(command[0], command, os.environ, file_actions=no_input, setpgroup=0)
    _when_told_to_stop(lambda: _kill(host))
    pid, status = os.wait()
    while pid != host:
        pid, status = os.wait()
    _kill(-host)
    _end_children()
    return os.waitstatus_to_exitcode(status)


def _end_children() -> None:
    """Each round adopts the children of those that the last one ended."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in _children():
                    _kill(child)
                os.wait()
    except ChildProcessError:
        pass


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def _guard_by_mark(command: list[str], mark: str) -> int:
    """Elsewhere, an orphan is known by its process group or by a variable that it inherited."""
    import contextlib
    import subprocess
    import threading

    host = subprocess.Popen(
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
                _kill(-host.pid)
            for process in doomed:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    _when_told_to_stop(sweep)
    status = host.wait()
    sweep()
    return status


def main() -> None:
    mark, *command = sys.argv[1:]
    try:
        status = _guard_by_adoption(command) if mark == ADOPT else _guard_by_mark(command, mark)
    except OSError as error:
        os.write(2, f"Cannot start {command[0]}: {error.strerror}.\n".encode(errors="replace"))
        status = 126
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
