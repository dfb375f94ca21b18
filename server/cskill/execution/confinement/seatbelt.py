"""Has macOS refuse writes and connections to a command, and to all that it starts."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cskill.execution.confinement.rules import Rules

PROGRAM = "/usr/bin/sandbox-exec"
_DEVICES = r"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+|ttys[0-9]+)$"


def confined(command: list[str], rules: "Rules") -> list[str]:
    """Paths go in as parameters, so that none needs quoting."""
    writable = rules["writable"] or []
    named = [*writable, *rules["readOnly"]]
    subpaths = [f' (subpath (param "P{number}"))' for number in range(len(named))]
    places, kept = "".join(subpaths[: len(writable)]), "".join(subpaths[len(writable) :])
    profile = "(version 1) (allow default)"
    if writable:
        profile += f' (deny file-write*) (allow file-write* (regex #"{_DEVICES}"){places})'
    if kept:
        profile += f" (deny file-write*{kept})"
    # The library's own model client must connect, and a profile cannot tell it from other programs.
    if not rules["network"] and not rules["modelClient"]:
        profile += " (deny network-outbound)"
        profile += f' (allow network-outbound (literal "/private/var/run/syslog"){places})'
    parameters = (part for number, path in enumerate(named) for part in ("-D", f"P{number}={path}"))
    return [PROGRAM, *parameters, "-p", profile, *command]
