"""Unified diffs that `git apply` accepts."""

import re
from difflib import unified_diff


def text_diff(before: str | None, after: str, name: str, old_name: str | None = None) -> str:
    """`before` is None for a new file; `old_name` is given for one that moves."""
    header = ""
    if old_name is not None:
        header = f"diff --git a/{old_name} b/{name}\nrename from {old_name}\nrename to {name}\n"
    source = "/dev/null" if before is None else f"a/{old_name or name}"
    lines = unified_diff(_lines(before or ""), _lines(after), source, f"b/{name}")
    ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return header + "".join(ended)


def _lines(text: str) -> list[str]:
    """Git ends a line at LF and nowhere else."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
