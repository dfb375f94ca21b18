"""Unified diffs that `git apply` accepts."""

import re
from difflib import unified_diff


def text_diff(before: str | None, after: str, name: str, old_name: str | None = None) -> str:
    """`before` is None for a new file; `old_name` is given for one that moves."""
    source = "/dev/null" if before is None else _quoted(f"a/{old_name or name}")
    target, header = _quoted(f"b/{name}"), ""
    if old_name is not None:
        header = f"diff --git {source} {target}\nrename from {_quoted(old_name)}\nrename to {_quoted(name)}\n"
    lines = unified_diff(_lines(before or ""), _lines(after), source, target)
    ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return header + "".join(ended)


def file_diff(before: bytes | None, after: bytes, name: str, old_name: str | None = None) -> str:
    """The same for files in any encoding. `patch_bytes` gives back each byte that is not UTF-8."""
    old = None if before is None else before.decode("utf-8", "surrogateescape")
    return text_diff(old, after.decode("utf-8", "surrogateescape"), name, old_name)


def patch_bytes(patch: str) -> bytes:
    return patch.encode("utf-8", "surrogateescape")


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _lines(text: str) -> list[str]:
    """Git ends a line at LF and nowhere else."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
