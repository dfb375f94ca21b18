"""The guard of `guard.py`, as Linux allows it. Its arguments are `RULES PROGRAM ARGUMENT…`.

Orphans become our children, however they were detached, so none can slip away. It also puts itself, and
thereby all of them, under the rules of a confined run.

It starts before every run, and importing `signal` and `threading` would add half to its time. So it has one
thread, and reads its signals from a file descriptor.
"""

import ctypes
import marshal
import os
import select
import sys

from cskill.execution.processes.exit_status import exit_like_child, exit_unstarted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cskill.execution.confinement.linux import LinuxConfinement
    from cskill.execution.confinement.rules import Rules

_LIFELINE = 0
_PR_SET_CHILD_SUBREAPER = 36
_SIG_BLOCK = 0
_SIGHUP, _SIGINT, _SIGKILL, _SIGTERM = 1, 2, 9, 15
_SIGNAL_SET_SIZE = _SIGNAL_RECORD_SIZE = 128


def _guard(command: list[str], rules: "Rules | None") -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals = _divert_signals(libc)
    confinement = None
    if rules:
        from cskill.execution.confinement.linux import LinuxConfinement

        confinement = LinuxConfinement(libc, rules)
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    child = os.posix_spawn(command[0], command, os.environ, file_actions=no_input, setpgroup=0, setsigmask=())
    status = _wait_for(child, signals, confinement)
    _kill(-child)
    _end_children()
    return os.waitstatus_to_exitcode(status)


def _divert_signals(libc: ctypes.CDLL) -> int:
    """A descriptor that receives every signal, the news of a child's end among them."""
    every_signal = ctypes.create_string_buffer(_SIGNAL_SET_SIZE)
    libc.sigfillset(every_signal)
    descriptor: int = libc.signalfd(-1, every_signal, os.O_CLOEXEC)
    if descriptor < 0 or libc.sigprocmask(_SIG_BLOCK, every_signal, None) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _wait_for(child: int, signals: int, confinement: "LinuxConfinement | None") -> int:
    watched = [_LIFELINE, signals, *(confinement.questions if confinement else ())]
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return status
        if pid:
            continue
        ready = select.select(watched, [], [])[0]
        if _LIFELINE in ready:
            watched.remove(_LIFELINE)
            _kill(child)
        elif confinement and signals not in ready:
            confinement.answer(child)
        elif _next_signal(signals) in (_SIGHUP, _SIGINT, _SIGTERM):
            _kill(child)


def _next_signal(signals: int) -> int:
    return int.from_bytes(os.read(signals, _SIGNAL_RECORD_SIZE)[:4], sys.byteorder)


def _kill(pid: int) -> None:
    try:
        os.kill(pid, _SIGKILL)
    except OSError:
        return


def _end_children() -> None:
    """Each round adopts the children of those that the last one ended."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for orphan in _children():
                    _kill(orphan)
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


def main() -> None:
    rules, *command = sys.argv[1:]
    try:
        exit_like_child(_guard(command, marshal.loads(bytes.fromhex(rules))))
    except OSError as error:
        exit_unstarted(command[0], error)
