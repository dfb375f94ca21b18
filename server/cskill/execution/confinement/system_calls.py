"""Answers the questions that `seccomp.py` has Linux ask, and reports what it refuses."""

import ctypes
import errno
import os
import struct

from cskill.execution.confinement.rules import (
    effect_of_opening,
    is_kept_database,
    is_private_socket,
    is_within,
    refused_path,
    report_line,
)
from cskill.execution.confinement.seccomp import watched_calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Effect, Rules

    _Operand = tuple[Effect, int | None, int | None]
    """What becomes of a file, with the arguments that hold a descriptor and a path from there."""

_OPERANDS: "dict[str, list[_Operand]]" = {
    "creat": [("write", None, 0)],
    **{name: [("alter", None, 0)] for name in ("truncate", "chmod", "chown", "utime", "utimes")},
    **{name: [("alter", None, 0)] for name in ("setxattr", "removexattr")},
    **{name: [("alter", 0, None)] for name in ("fchmod", "fchown", "fsetxattr", "fremovexattr")},
    **{name: [("alter", 0, 1)] for name in ("fchmodat", "fchmodat2", "fchownat", "futimesat", "utimensat")},
    **{name: [("alter", 0, 1)] for name in ("setxattrat", "removexattrat")},
    **{name: [("remove", None, 0)] for name in ("unlink", "rmdir", "lchown", "lsetxattr", "lremovexattr")},
    "unlinkat": [("remove", 0, 1)],
    **{name: [("create", None, 0)] for name in ("mkdir", "mknod")},
    **{name: [("create", 0, 1)] for name in ("mkdirat", "mknodat")},
    "symlink": [("create", None, 1)],
    "symlinkat": [("create", 1, 2)],
    "rename": [("remove", None, 0), ("replace", None, 1)],
    **{name: [("remove", 0, 1), ("replace", 2, 3)] for name in ("renameat", "renameat2")},
    # A second name would let the file be written from the copy.
    "link": [("alter", None, 0), ("create", None, 1)],
    "linkat": [("alter", 0, 1), ("create", 2, 3)],
}
_NO_FOLLOW = 0x100
_HAS_NO_FOLLOW_IN = {"fchmodat2": 3, "fchownat": 4, "utimensat": 3, "setxattrat": 2, "removexattrat": 2}
_WORKING_FOLDER = -100
_LONGEST_PATH = 4096
_UNIX, _IP4, _IP6 = 1, 2, 10
_SYSTEM_SERVICES = (
    *("/run/nscd", "/run/systemd/userdb", "/var/lib/sss", "/run/uuidd"),
    *("/run/systemd/journal", "/dev/log"),
)
"""The system's libraries ask these for a user's name or an id, and log to them."""
_CACHES = ("/__pycache__", "/hsperfdata_", "/var/cache/fontconfig", "/var/lib/libuuid")
"""Programs write there unasked, and do without. That is refused, but is no fault of the skill."""

_QUESTION, _ANSWER = struct.Struct("=QIIiIQ6Q"), struct.Struct("=QqiI")
_RECEIVE, _SEND, _CONTINUE = ctypes.c_ulong(0xC0502100), ctypes.c_ulong(0xC0182101), 1


class Supervisor:
    def __init__(self, libc: ctypes.CDLL, listener: int, rules: "Rules", report: int, child: int) -> None:
        self._libc = libc
        self._listener = listener
        self._rules = rules
        self._report = report
        self._child = child
        self._names = watched_calls(files=True)

    def answer(self) -> None:
        question = ctypes.create_string_buffer(_QUESTION.size)
        if self._libc.ioctl(self._listener, _RECEIVE, question) < 0:
            return  # The caller has ended meanwhile.
        serial, thread, _, number, _, _, *arguments = _QUESTION.unpack(question.raw)
        try:
            is_allowed = self._allows(_Call(self._names[number], thread, arguments))
        except (OSError, OverflowError, struct.error):
            is_allowed = True  # Arguments that cannot be read are left to the kernel, and so to Landlock.
        verdict = (0, _CONTINUE) if is_allowed else (-errno.EACCES, 0)
        self._libc.ioctl(self._listener, _SEND, _ANSWER.pack(serial, 0, *verdict))

    def _allows(self, call: "_Call") -> bool:
        if call.name in ("connect", "sendto", "sendmsg", "sendmmsg"):
            return self._allows_connection(call)
        for path, effect in call.changes():
            if refused := refused_path(self._rules, path, effect):
                if not any(cache in refused for cache in _CACHES) and not is_kept_database(
                    self._rules, refused
                ):
                    os.write(self._report, report_line("write", refused))
                return False
        return True

    def _allows_connection(self, call: "_Call") -> bool:
        # Only the child itself can tell the library's model calls from the skill's connections.
        if self._rules["modelClient"] and os.path.exists(f"/proc/{self._child}/task/{call.thread}"):
            return True
        family, address = call.address()
        if family == _UNIX and not address.startswith(b"\0"):
            target = os.path.realpath(call.located(address.partition(b"\0")[0]))
            is_local = is_private_socket(self._rules, target) or is_within(target, _SYSTEM_SERVICES)
            if is_local or not os.path.exists(target):
                return True
        elif family == _UNIX:
            target = "@" + os.fsdecode(address.strip(b"\0"))
        # The C library connects to port 0 only to learn the route.
        elif family in (_IP4, _IP6) and (port := int.from_bytes(address[:2])):
            from ipaddress import ip_address

            host = ip_address(address[2:6]) if family == _IP4 else f"[{ip_address(address[6:22])}]"
            target = f"{host}:{port}"
        else:
            return True
        os.write(self._report, report_line("connect", target))
        return self._rules["network"]


class _Call:
    """Its thread waits meanwhile, so the arguments can be read from its memory."""

    def __init__(self, name: str, thread: int, arguments: list[int]) -> None:
        self.name = name
        self.thread = thread
        self._arguments = arguments

    def changes(self) -> "list[tuple[str, Effect]]":
        if self.name == "bind":
            family, address = self.address()
            name = address.partition(b"\0")[0]
            return [(self.located(name), "create")] if family == _UNIX and name else []
        if self.name.startswith("open"):
            folder, path = (None, 0) if self.name == "open" else (0, 1)
            flags = self._arguments[path + 1]
            flags = struct.unpack("Q", self._read(flags, 8))[0] if self.name == "openat2" else flags
            opening = effect_of_opening(flags)
            return [(self._path(folder, path), opening)] if opening else []
        flags = self._arguments[_HAS_NO_FOLLOW_IN[self.name]] if self.name in _HAS_NO_FOLLOW_IN else 0
        return [
            (self._path(folder, path), "remove" if flags & _NO_FOLLOW else effect)
            for effect, folder, path in _OPERANDS[self.name]
        ]

    def address(self) -> tuple[int, bytes]:
        """The family, and what follows it."""
        place, size = self._arguments[4:6] if self.name == "sendto" else self._arguments[1:3]
        if self.name in ("sendmsg", "sendmmsg"):
            place, size = struct.unpack("PI", self._read(place, 12))
        data = self._read(place, size & 0xFF) if place else b""
        return (struct.unpack_from("H", data)[0], data[2:].ljust(22, b"\0")) if len(data) > 2 else (0, b"")

    def located(self, written: bytes, folder: int = _WORKING_FOLDER) -> str:
        """As a path that means to us what it means to the caller."""
        own, path = f"/proc/{self.thread}/", os.fsdecode(written)
        for alias, meant in (("/proc/self/", own), ("/proc/thread-self/", own), ("/dev/fd/", f"{own}fd/")):
            if path.startswith(alias):
                return meant + path.removeprefix(alias)
        start = f"{own}cwd" if folder == _WORKING_FOLDER else f"{own}fd/{folder}"
        return os.path.join(start, path)

    def _path(self, folder: int | None, path: int | None) -> str:
        place = 0 if path is None else self._arguments[path]
        written = self._read(place, _LONGEST_PATH).partition(b"\0")[0] if place else b""
        descriptor = _WORKING_FOLDER if folder is None else ctypes.c_int(self._arguments[folder]).value
        return self.located(written, descriptor)

    def _read(self, place: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, place)
        finally:
            os.close(memory)
