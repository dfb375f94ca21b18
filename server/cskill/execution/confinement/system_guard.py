"""Which guard this system has for a confined run. One counts only if it is known or shown to work."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from typing import TYPE_CHECKING

from cskill.execution.confinement import seatbelt
from cskill.execution.confinement.rules import DEVICES
from cskill.execution.processes.process import CAN_ADOPT, guarded

if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules


def has_system_guard() -> bool:
    return _has_landlock() or _probe()[0]


def holds_programs() -> bool:
    """Whether it keeps any program from the network too. Landlock alone lets datagrams through."""
    return has_system_guard() and _probe()[0]


def describe() -> str:
    """For the user."""
    refuses, reports = _probe()
    if not has_system_guard():
        return (
            "only Node's and Python's own functions refuse; this system has no guard for other programs "
            "and native code, so nothing of the project is linked into a copy"
        )
    names = ["Landlock"] * _has_landlock() + ["seccomp"] * reports or ["Seatbelt"]
    unreported = "" if refuses and reports else "; what it refuses to other programs is not reported"
    return f"{' and '.join(names)}, beneath Node's and Python's own functions{unreported}"


@cache
def _has_landlock() -> bool:
    if not CAN_ADOPT:
        return False
    import ctypes

    from cskill.execution.confinement import landlock

    return landlock.version(ctypes.CDLL(None, use_errno=True)) >= landlock.COMPLETE_VERSION


@cache
def _probe() -> tuple[bool, bool]:
    """Whether a shell can write inside a folder and not beside it, and whether that is reported."""
    if not CAN_ADOPT and not os.path.exists(seatbelt.PROGRAM):
        return False, False
    with tempfile.TemporaryDirectory(prefix="cskill-probe-") as temporary:
        inside, beside = (os.path.join(os.path.realpath(temporary), name) for name in ("inside", "beside"))
        os.mkdir(inside)
        rules: Rules = {
            "writable": [inside],
            "readOnly": [],
            "devices": DEVICES,
            "network": False,
            "programs": True,
            "modelClient": None,
            "copies": [],
            "report": os.path.join(inside, "report"),
            "looks": None,
        }
        command = ["/bin/sh", "-c", 'echo > "$0/written"; echo > "$1"', inside, beside]
        quiet = subprocess.DEVNULL
        # The process guard ends its child as soon as its own input does.
        with subprocess.Popen(
            guarded(command, rules), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        ) as it:
            it.wait()
        refuses = os.path.exists(os.path.join(inside, "written")) and not os.path.exists(beside)
        reports = refuses and sys.platform == "linux" and CAN_ADOPT and os.path.getsize(rules["report"]) > 0
    # Without seccomp, an incomplete Landlock passes this probe and still lets a file be truncated.
    return refuses and (reports or not CAN_ADOPT), reports
