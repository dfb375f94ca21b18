"""How a guard ends, and how that is read. The guards load this, so it imports as little as it can."""

import os

_CANNOT_START = 126
_LEAD = "Cannot start "
"""A program may exit with that status by itself, so this marks the guard's own words."""


def exit_like_child(status: int) -> None:
    """As a shell does, for a child that a signal ended."""
    os._exit(status if status >= 0 else 128 - status)


def exit_unstarted(program: str, error: OSError) -> None:
    os.write(2, f"{_LEAD}{program}: {error.strerror}.\n".encode(errors="replace"))
    os._exit(_CANNOT_START)


def never_started(status: int, stderr: str) -> bool:
    return status == _CANNOT_START and stderr.startswith(_LEAD)
