"""What a run may do, and the report of what it tried. `node_child/confinement/rules.cjs` is the twin.

The processes of every run load this, so it imports as little as it can.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal, TypedDict

    class Rules(TypedDict):
        writable: list[str] | None
        """Real paths, of which the first is the copy. None lets the run write anywhere."""
        readOnly: list[str]
        """The exceptions inside those."""
        devices: str
        """A pattern of the paths that hold nobody's data."""
        network: bool
        programs: bool
        """Whether it may start other programs."""
        modelClient: str | None
        """How the paths of the library's modules begin that call models, if it does that itself."""
        copies: list[tuple[str, str]]
        """Each real folder that has a copy, with that copy."""
        report: str
        """The file that gets a line of JSON for each refused write or program, and each connection."""
        looks: str | None
        """The log of `looks.py`, for a run that is watched."""

    Kind = Literal["write", "connect", "start"]
    Effect = Literal["write", "alter", "create", "remove", "replace"]
    """To write or alter follows a link. To create needs a free name; to alter or remove, a taken one."""

VARIABLE = "CSKILL_CONFINEMENT"
"""Holds the rules as JSON."""
DEVICES = (
    r"^/dev/((null|zero|full|u?random|tty|ptmx|dtracehelper)$|(pts|fd|dri)/|nvidia|ttys[0-9])"
    r"|^/dev/shm/(sem\.|psm_|pym-|\.org\.chromium\.)|^/proc/[0-9]+/|^\\\\\.\\(nul$|pipe\\)"
)
_MOST_REPORTED = 20
_reported: set[tuple[str, str]] = set()


def is_within(path: str, folders: "Sequence[str]") -> bool:
    path = os.path.normcase(os.path.join(path, ""))
    return any(path.startswith(os.path.normcase(os.path.join(folder, ""))) for folder in folders)


def refused_path(rules: "Rules", path: str, effect: "Effect") -> str | None:
    """The real path that this would change, unless that is allowed or the call must fail anyway."""
    if rules["writable"] is None:
        return None
    folder, name = os.path.split(path)
    if effect in ("write", "alter") or name in ("", ".", ".."):
        real = os.path.realpath(path)
    else:
        real = os.path.join(os.path.realpath(folder), name)
    if os.name == "nt":
        real = real.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\")
    if is_within(real, rules["writable"]) and not is_within(real, rules["readOnly"]):
        return None
    if effect in ("alter", "remove", "create") and os.path.lexists(real) == (effect == "create"):
        return None
    import re

    is_device = re.match(rules["devices"], os.path.normcase(real))
    return None if is_device and (effect == "write" or real.startswith("/dev/shm/")) else real


def effect_of_opening(flags: int) -> "Effect | None":
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return "create"
    return "write" if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC) else None


def is_kept_database(rules: "Rules", path: str) -> bool:
    """SQLite first tries to open a file for writing, and if that is refused, it reads."""
    is_database = path.endswith((".db", ".sqlite", ".sqlite3")) and os.path.isfile(path)
    return is_database and is_within(os.path.realpath(path), rules["readOnly"])


def is_private_socket(rules: "Rules", path: str) -> bool:
    """One that the run's own processes listen on, which is no network."""
    return is_within(os.path.realpath(path), rules["writable"] or ())


def open_report(rules: "Rules") -> int:
    return os.open(rules["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def report_line(kind: "Kind", target: str, frames: "Sequence[object]" = ()) -> bytes:
    """Empty for what this process has reported before."""
    if (kind, target) in _reported or sum(it == kind for it, _ in _reported) >= _MOST_REPORTED:
        return b""
    _reported.add((kind, target))
    import json

    return json.dumps({"kind": kind, "target": target, "frames": frames}).encode() + b"\n"
