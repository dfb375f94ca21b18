"""Comments that silence a rule: `cskill-ignore RULE` for a line, `cskill-ignore-file RULE` for a file."""

import re

from cskill.base.text import LineIndex
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of
from cskill.languages.loading import Commentary

_MARK = "cskill-ignore"
_DIRECTIVE = (
    r"(?<!\S)(?://|/\*|<!--|#)\s*cskill-ignore(-file)?(?![\w-])"
    r":?[ \t]*((?:[a-z]+(?:-[a-z]+)*[ \t]*,?[ \t]*)*)"
)
_WHOLE_FILE = -1

_Silenced = dict[int, list[list[str]]]
"""By line, the rules that each comment names; no rules means all."""


def is_suppressed(snapshot: Snapshot, rule: str, path: str, line: int) -> bool:
    silenced = snapshot.memo(("suppressions", path), lambda: _read(snapshot, path))
    return any(not rules or rule in rules for at in (line, _WHOLE_FILE) for rules in silenced.get(at, ()))


def _read(snapshot: Snapshot, path: str) -> _Silenced:
    data = snapshot.read(path)
    if not isinstance(data, bytes) or _MARK.encode() not in data:
        return {}
    lines = snapshot.lines(path)
    comments, imports = _commentary(path, lines)
    # A comment on lines of its own speaks of what follows, past any further such comments.
    after = {
        span.line: span.end_line + 1 for span in comments if not lines.line(span.line)[: span.column].strip()
    }
    skipped = {span.line for span in comments if not lines.line(span.end_line)[span.end_column :].strip()}
    silenced: _Silenced = {}
    for span in comments:
        text = lines.text[lines.offset(*span[:2]) : lines.offset(*span[2:])]
        for match in re.finditer(_DIRECTIVE, text):
            covered = [_WHOLE_FILE if match[1] else span.line]
            if (first := after.get(span.line)) is not None:
                while first in after and first in skipped:
                    first = after[first]
                covered += range(first, imports.get(first, first) + 1)
            for line in covered:
                silenced.setdefault(line, []).append(match[2].replace(",", " ").split())
    return silenced


def _commentary(path: str, lines: LineIndex) -> Commentary:
    if path.endswith((".md", ".mds")):
        from cskill.skills.descriptor import markdown_comments

        return Commentary([lines.span(*place) for place in markdown_comments(lines.text)])
    if path.endswith(".toml"):
        from cskill.settings.toml_layout import toml_comments

        return Commentary(toml_comments(lines.text))
    return language_of(path).loader.commentary(lines.text)
