"""Has Python's own file and socket functions refuse what the run's rules forbid."""

import errno
import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, NoReturn

from cskill.execution.confinement.rules import (
    VARIABLE,
    effect_of_opening,
    is_kept_database,
    is_private_socket,
    open_report,
    refused_path,
    report_line,
)
from cskill.execution.python_child.copied_code import CopiedCode
from cskill.execution.python_child.frames import frames_of

if TYPE_CHECKING:
    from cskill.execution.confinement.looks import Looks
    from cskill.execution.confinement.rules import Effect, Rules

_OPERANDS: "dict[str, list[tuple[Effect, int, int | None]]]" = {
    **{name: [("alter", 0, None)] for name in ("os.truncate", "os.chflags", "os.setxattr", "os.removexattr")},
    **{name: [("remove", 0, 1)] for name in ("os.remove", "os.rmdir")},
    "os.chmod": [("alter", 0, 2)],
    "os.chown": [("alter", 0, 3)],
    "os.utime": [("alter", 0, 3)],
    "os.mkdir": [("create", 0, 2)],
    "os.symlink": [("create", 1, 2)],
    "os.link": [("alter", 0, 2), ("create", 1, 3)],
    "os.rename": [("remove", 0, 2), ("replace", 1, 3)],
    "_winapi.CopyFile2": [("write", 1, None)],
    "_winapi.CreateJunction": [("create", 1, None)],
}
"""By audit event: what becomes of each file, with the arguments that hold its path and its folder."""
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
_STARTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"),
    *("os.startfile", "_winapi.CreateProcess"),
)
_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")


@cache
def confine() -> None:
    """Only the first call counts."""
    rules: Rules = json.loads(os.environ[VARIABLE])
    checks = _Checks(rules)
    sys.addaudithook(checks.audit)
    if rules["writable"] is not None:
        CopiedCode(rules["writable"][0], rules["copies"]).install()
        # No event tells of the last two, or of the folder in which the first opens.
        for name in filter(lambda name: hasattr(os, name), ("open", "mkfifo", "mknod")):
            original = getattr(os, name)
            setattr(os, name, checks.before(original))
            if original in os.supports_dir_fd:
                os.supports_dir_fd.add(getattr(os, name))
    if not rules["programs"]:
        from multiprocessing import util

        # No event tells of the processes that this starts.
        util.spawnv_passfds = lambda path, args, passfds: checks.refuse_program([path])
    if rules["looks"]:
        from cskill.execution.confinement.looks import Looks

        checks.looks = Looks(rules["looks"], _path_of)
        checks.looks.follow()


class _Checks:
    def __init__(self, rules: "Rules") -> None:
        self._rules = rules
        self._hears_overlapped = sys.platform != "win32"
        self.looks: Looks | None = None

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, mode, flags = arguments
            # `os.open` gives no mode, and has been checked.
            if mode is not None and not isinstance(path, int):
                self._change(path, None, effect_of_opening(flags))
        elif event in _OPERANDS:
            for effect, path, folder in _OPERANDS[event]:
                self._change(arguments[path], None if folder is None else arguments[folder], effect)
        elif event == "sqlite3.connect":
            path = _database_to_write(os.fsdecode(arguments[0]))
            if not (path and "CSKILL_SUPERVISED" in os.environ and is_kept_database(self._rules, path)):
                self._change(path, None, "write")
        elif event in _SENDS:
            # Windows makes a pair of sockets over loopback, and asyncio needs one.
            if not sys._getframe(1).f_code.co_name.endswith("socketpair"):
                self._connect(arguments[1])
        elif event in _LOOKUPS and _needs_name_server(arguments[0]):
            self._connect(arguments[:2])
        elif event in _STARTS and not self._rules["programs"]:
            self.refuse_program(arguments)
        elif event == "socket.__new__" and not self._hears_overlapped:
            self._hear_overlapped()

    def refuse_program(self, arguments: Sequence[Any]) -> NoReturn:
        names = (os.fsdecode(it) for it in arguments if isinstance(it, str | bytes | os.PathLike))
        program = next(names, "a process")
        self._report(report_line("start", program, _frames()))
        raise PermissionError(errno.EACCES, f"cskill does not let this run start {program}")

    def before(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def checked(path: Any, *rest: Any, **options: Any) -> Any:
            is_opening = function.__name__ == "open"
            effect = effect_of_opening((*rest, options.get("flags", 0))[0]) if is_opening else "create"
            self._change(path, options.get("dir_fd"), effect)
            return function(path, *rest, **options)

        # A function would become a method where a class keeps it.
        return staticmethod(checked)

    def _hear_overlapped(self) -> None:
        """The event loop of Windows connects without an event."""
        proactor = getattr(sys.modules.get("asyncio.windows_events"), "IocpProactor", None)
        if proactor is None:
            return
        self._hears_overlapped, connect, sendto = True, proactor.connect, proactor.sendto

        def checked_connect(loop: Any, connection: Any, address: Any) -> Any:
            self._connect(address)
            return connect(loop, connection, address)

        def checked_sendto(loop: Any, connection: Any, data: Any, flags: int = 0, addr: Any = None) -> Any:
            self._connect(addr)
            return sendto(loop, connection, data, flags, addr)

        proactor.connect, proactor.sendto = checked_connect, checked_sendto

    def _change(self, file: Any, folder: int | None, effect: "Effect | None") -> None:
        if effect is None or file is None or self._rules["writable"] is None:
            return
        path = _path_of(file) if isinstance(file, int) else os.fsdecode(file)
        if path and folder is not None and folder >= 0:
            path = os.path.join(_path_of(folder), path)
        if path and self.looks:
            self.looks.note("write", path)
        if path and (refused := refused_path(self._rules, path, effect)):
            self._report(report_line("write", refused, _frames()))
            # After a `PermissionError`, `tempfile` on Windows tries other names without end.
            raise OSError(errno.EROFS, "cskill allows no change outside the scratch copy", refused)

    def _connect(self, address: Any) -> None:
        if address is None:
            return
        if isinstance(address, tuple):
            host, *port = (os.fsdecode(it) if isinstance(it, bytes) else it for it in address[:2])
            target = f"{host}:{port[0]}" if port and port[0] else str(host)
        else:
            target = os.fsdecode(address).replace("\0", "@")
            if is_private_socket(self._rules, target) and not target.startswith("@"):
                return
        self._report(report_line("connect", target, _frames()))
        if not self._rules["network"]:
            raise PermissionError(errno.EACCES, f"cskill allows this run no connection to {target}")

    def _report(self, line: bytes) -> None:
        if line:
            report = open_report(self._rules)
            os.write(report, line)
            os.close(report)


def _frames() -> list[dict[str, Any]]:
    return frames_of(traceback.extract_stack())


def _path_of(descriptor: int) -> str:
    """Empty on Windows, where a descriptor can change only what it was opened to write."""
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else ""


def _database_to_write(name: str) -> str | None:
    if not name.startswith("file:"):
        return None if name == ":memory:" else name
    from urllib.parse import parse_qsl, urlsplit
    from urllib.request import url2pathname

    url = urlsplit(name)
    is_harmless = {("mode", "ro"), ("mode", "memory"), ("immutable", "1")} & set(parse_qsl(url.query))
    return None if is_harmless else _database_to_write(url2pathname(url.path))


def _needs_name_server(host: str | bytes | None) -> bool:
    name = os.fsdecode(host or "localhost")
    return name != "localhost" and ":" not in name and not name.replace(".", "").isdigit()
