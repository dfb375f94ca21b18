"""Has Linux ask the process guard about each call that could change a file or reach the network.

Landlock refuses without telling anyone, and lets modes, times, UDP and local sockets through. This covers
both gaps. `system_calls.py` gives the answers, and is loaded only once there is a question.
"""

import ctypes
import os
import struct

from cskill.execution.confinement.landlock import system_call

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""Each has its column in the tables, and the kernel's name for it."""
_SECCOMP, _IO_URING_SETUP = (317, 277), 425
_FILE_CALLS = {
    "open": (2, 0),
    "openat": (257, 56),
    "openat2": (437, 437),
    "creat": (85, 0),
    "truncate": (76, 45),
    "unlink": (87, 0),
    "unlinkat": (263, 35),
    "rmdir": (84, 0),
    "mkdir": (83, 0),
    "mkdirat": (258, 34),
    "mknod": (133, 0),
    "mknodat": (259, 33),
    "symlink": (88, 0),
    "symlinkat": (266, 36),
    "rename": (82, 0),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, 0),
    "linkat": (265, 37),
    "bind": (49, 200),
    "chmod": (90, 0),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, 0),
    "fchown": (93, 55),
    "lchown": (94, 0),
    "fchownat": (260, 54),
    "utime": (132, 0),
    "utimes": (235, 0),
    "futimesat": (261, 0),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
}
"""0 where a machine lacks the call."""
_NETWORK_CALLS = {"connect": (42, 203), "sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269)}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_ONLY_WITH = {"open": (1, _WRITING), "openat": (2, _WRITING), "sendto": (5, 0xFFFF)}
"""The argument that must have one of these bits, so that reading costs nothing."""

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ASK, _NOT_IMPLEMENTED = 0x7FFF0000, 0x7FC00000, 0x50000 | 38
_SET_FILTER, _KEEP_SPECULATION, _NEW_LISTENER, _UNINTERRUPTED = 1, 1 << 2, 1 << 3, 1 << 5
_CAN_CONTINUE_SINCE, _UNINTERRUPTED_SINCE = (5, 5), (5, 19)


def watched_calls(*, files: bool) -> dict[int, str]:
    column, _ = _MACHINES[os.uname().machine]
    calls = _NETWORK_CALLS | (_FILE_CALLS if files else {})
    return {numbers[column]: name for name, numbers in calls.items() if numbers[column]}


def listen(libc: ctypes.CDLL, *, files: bool) -> int | None:
    """The descriptor on which the questions come, or None where that is not possible.

    This process is held to the filter too, and would wait for its own answer: it must make no such call.
    """
    system = os.uname()
    release = tuple(int(part) for part in system.release.replace("-", ".").split(".")[:2] if part.isdigit())
    if system.machine not in _MACHINES or struct.calcsize("P") != 8 or release < _CAN_CONTINUE_SINCE:
        return None
    column, machine = _MACHINES[system.machine]
    steps = _filter(machine, watched_calls(files=files))
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *step) for step in steps))
    flags = _NEW_LISTENER | _KEEP_SPECULATION | _UNINTERRUPTED * (release >= _UNINTERRUPTED_SINCE)
    try:
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        return system_call(libc, _SECCOMP[column], _SET_FILTER, flags, program)
    except OSError:
        return None  # Some containers forbid this, or have taken the one listener that there can be.


def _filter(machine: int, calls: dict[int, str]) -> list[tuple[int, int, int, int]]:
    """Each step is an operation, how many steps to skip if it holds and if not, and an operand."""
    allow, ask = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _ASK)
    steps = [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, machine), allow, (_LOAD, 0, 0, _NUMBER_AT)]
    # What a ring does passes no filter. Programs do without one, as they must in a container.
    steps += [(_IF_EQUAL, 0, 1, _IO_URING_SETUP), (_RETURN, 0, 0, _NOT_IMPLEMENTED)]
    for number, name in calls.items():
        verdict = [ask]
        if name in _ONLY_WITH:
            argument, bits = _ONLY_WITH[name]
            verdict = [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument), (_IF_ANY_BIT, 0, 1, bits), ask, allow]
        steps += [(_IF_EQUAL, 0, len(verdict), number), *verdict]
    return [*steps, allow]
