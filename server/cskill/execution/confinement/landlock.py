"""Has Linux refuse writes and TCP connections to this process, and to all that it starts.

The process guard loads this before every confined run, and cannot afford the import of a package.
"""

import ctypes
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules

USABLE_VERSION = 2
"""The first version refuses every rename from one folder to another."""
COMPLETE_VERSION = 3
"""Earlier ones let a file be truncated."""
_NETWORK_VERSION = 4

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_CHANGE_FOLDER = (1 << 14) - (1 << 4)
"""To remove, make and move each type of entry."""
_CONNECT_TCP = 1 << 1
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "dri", "shm")


def system_call(libc: ctypes.CDLL, *arguments: int | bytes | None) -> int:
    result: int = libc.syscall(*(ctypes.c_long(it) if isinstance(it, int) else it for it in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def version(libc: ctypes.CDLL) -> int:
    """0 where the kernel, or a container, has no Landlock."""
    try:
        return system_call(libc, _CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
    except OSError:
        return 0


def restrict(libc: ctypes.CDLL, rules: "Rules") -> None:
    """As far as this kernel can."""
    available, writable = version(libc), rules["writable"]
    of_files = _WRITE_FILE | _TRUNCATE * (available >= COMPLETE_VERSION)
    writes = 0 if writable is None else of_files | _CHANGE_FOLDER
    is_offline = not rules["network"] and not rules["modelClient"] and available >= _NETWORK_VERSION
    if available < USABLE_VERSION or not (writes or is_offline):
        return
    handled = struct.pack("=QQ", writes, _CONNECT_TCP * is_offline)
    ruleset = system_call(libc, _CREATE_RULESET, handled, len(handled), 0)
    devices = [f"/dev/{name}" for name in os.listdir("/dev") if name in _DEVICES or name.startswith("nvidia")]
    for path in () if writable is None else filter(os.path.exists, (*writable, *devices)):
        handle = os.open(path, os.O_PATH)
        allowed = struct.pack("=Qi", writes if os.path.isdir(path) else of_files, handle)
        system_call(libc, _ADD_RULE, ruleset, _PATH_BENEATH, allowed, 0)
        os.close(handle)
    system_call(libc, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
