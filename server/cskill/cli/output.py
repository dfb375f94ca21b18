"""`--output FILE`. It stands in for the shell's `>`, with which Windows PowerShell writes UTF-16."""

import io
import os
from collections.abc import Callable
from contextlib import redirect_stdout

from cskill.base.errors import UsageError
from cskill.files.atomic_file import write_atomically


def printed_into(path: str, command: Callable[[], int]) -> int:
    """Gives the file what the command prints. One that is refused and prints nothing leaves it alone."""
    printed = io.BytesIO()
    stream = io.TextIOWrapper(printed, "utf-8", "backslashreplace", newline="\n", write_through=True)
    with redirect_stdout(stream):
        code = command()
    if code != 2 or printed.getvalue():
        write_report(path, printed.getvalue())
    return code


def require_report_file(flag: str, path: str) -> None:
    """Before the work, which may take long."""
    if not os.path.basename(path) or os.path.isdir(path):
        raise UsageError(f"{flag} takes a file, and {path or '.'} is a folder.")


def write_report(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:  # Such as /dev/stdout or NUL, which must not be replaced.
            device.write(data)
        return
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    write_atomically(path, data)
