"""Comments that silence a rule: `cskill-ignore RULE` for a line, `cskill-ignore-file RULE` for a file."""

import re

from cskill.workspace.snapshot import Snapshot

_MARK = "cskill-ignore"
_COMMENT = (
    r"(?://|/\*|<!--|#)\s*cskill-ignore(-file)?(?![\w-]):?[ \t]*((?:[a-z]+(?:-[a-z]+)*[ \t]*,?[ \t]*)*)"
)
_WRAPPED_IMPORT = r"""[ \t]*(?:(?:import|export)\b[^;'"{}\n]*\{[^{}]*\}\s*from|from [^\n(]*\([^()]*\))"""
_WHOLE_FILE = -1


def is_suppressed(snapshot: Snapshot, rule: str, path: str, line: int) -> bool:
    data = snapshot.read(path)
    if not isinstance(data, bytes) or _MARK.encode() not in data:
        return False
    silenced = snapshot.memo(("suppressions", path), lambda: _read(snapshot, path))
    return any(not rules or rule in rules for at, rules in silenced if at in (line, _WHOLE_FILE))


def _read(snapshot: Snapshot, path: str) -> list[tuple[int, list[str]]]:
    """Each comment's line with its rules; no rules means all."""
    lines = snapshot.lines(path)
    silenced = []
    for match in re.finditer(_COMMENT, lines.text):
        line, column = lines.position(match.start())
        rules = match[2].replace(",", " ").split()
        silenced.append((_WHOLE_FILE if match[1] else line, rules))
        if not lines.line(line)[:column].strip():
            wrapped = re.compile(_WRAPPED_IMPORT).match(lines.text, lines.offset(line + 1, 0))
            last = lines.position(wrapped.end())[0] if wrapped else line + 1
            silenced += [(covered, rules) for covered in range(line + 1, last + 1)]
    return silenced
