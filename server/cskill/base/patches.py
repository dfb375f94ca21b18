"""Unified diffs that `git apply` accepts."""

import re
from difflib import unified_diff


def file_diff(before: bytes | None, after: bytes | None, name: str, old_name: str | None = None) -> str:
    """None stands for no file, and `old_name` is given for one that moves. The encoding can be any."""
    source = "/dev/null" if before is None else _quoted(f"a/{old_name or name}")
    target, header = "/dev/null" if after is None else _quoted(f"b/{name}"), ""
    if old_name is not None:
        header = f"diff --git {source} {target}\nrename from {_quoted(old_name)}\nrename to {_quoted(name)}\n"
    lines = unified_diff(_lines(before), _lines(after), source, target)
    ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return header + "".join(ended)


def patch_bytes(patch: str) -> bytes:
    """Gives back each byte that was not UTF-8."""
    return patch.encode("utf-8", "surrogateescape")


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _lines(data: bytes | None) -> list[str]:
    """Git ends a line at LF and nowhere else."""
    return re.findall(r"[^\n]*\n|[^\n]+", (data or b"").decode("utf-8", "surrogateescape"))
