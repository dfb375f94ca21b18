"""A check's report for people."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from cskill.base import paths
from cskill.base.diagnostics import SEVERITIES, Diagnostic
from cskill.base.text import Span, count, first_of
from cskill.check.report import Fixed
from cskill.cli.terminal import Paint, escaped, escaped_line
from cskill.files.snapshot import Snapshot

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "hint": "cyan"}
_WIDTH = 120
_SHOWN_PLACES = 3


def print_text(diagnostics: list[Diagnostic], skill_count: int, fixed: int, snapshot: Snapshot) -> None:
    paint = Paint(sys.stdout)
    groups = _by_cause(diagnostics)
    for found, *others in groups:
        places = first_of([_place(other.path, other.span) for other in others], _SHOWN_PLACES)
        also = [f"{' ' * (len(str(found.span.line + 1)) + 2)}= also at {places}"] if others else []
        print("\n".join([*_describe(found, snapshot, paint), *also]), end="\n\n")
    if not skill_count:
        print("No skills found. A skill is a folder with a cskill.md; `cskill new NAME` makes one.")
        return
    totals = Counter(found.severity for found, *_ in groups)
    nouns = [
        count(totals[level], level, "info" if level == "info" else None)
        for level in SEVERITIES
        if totals[level]
    ]
    applied = f"Applied {count(fixed, 'fix', 'fixes')}. " if fixed else ""
    verdict = ", ".join(nouns) or paint("no problems", "green")
    print(f"{applied}Checked {count(skill_count, 'skill')}: {verdict}.")
    fixable = Counter(found.fixes[0].safe for found in diagnostics if found.fixes)
    options = [
        f"{fixable[is_safe]} with {flags}"
        for is_safe, flags in ((True, "--fix"), (False, "--fix --unsafe-fixes"))
        if fixable[is_safe]
    ]
    if options:
        print(f"Fixable: {', '.join(options)}.")


def _by_cause(diagnostics: list[Diagnostic]) -> list[list[Diagnostic]]:
    """A fault comes first, before the imports that lead to it. A missing package is one cause everywhere."""
    groups: dict[object, list[Diagnostic]] = {}
    for found in diagnostics:
        path, span, _ = found.related[-1] if found.is_echo else (found.path, found.span, "")
        place = None if found.rule == "uninstalled-dependency" else (os.path.realpath(path), span)
        group = groups.setdefault((found.rule, found.severity, place, found.cause or found.message), [])
        is_first_origin = not found.is_echo and all(other.related for other in group)
        group.insert(0 if is_first_origin else len(group), found)
    return list(groups.values())


def print_fixed(fixed: Fixed, stream: TextIO) -> None:
    verb = Paint(stream)("fixed" if fixed.patch is None else "would fix", "green")
    for found in sorted(fixed.applied, key=lambda found: (found.path, found.span)):
        title = escaped_line(found.fixes[0].title)
        print(f"{_place(found.path, found.span)}: {verb}[{found.rule}]: {title}", file=stream)
    print(file=stream)


def _describe(found: Diagnostic, snapshot: Snapshot, paint: Paint) -> Iterator[str]:
    colour = _COLOURS[found.severity]
    label = paint(f"{found.severity}[{found.rule}]", colour)
    yield f"{paint(_place(found.path, found.span), 'bold')}: {label}: {escaped_line(found.message)}"
    number = str(found.span.line + 1)
    margin = " " * (len(number) + 2)
    if excerpt := _excerpt(snapshot, found):
        text, start, width = excerpt
        yield f"{paint(f' {number} |', 'blue')} {text}"
        yield f"{paint(f'{margin}|', 'blue')} {' ' * start}{paint('^' * width, colour)}"
    for step, (path, span, message) in enumerate(found.related, 1):
        is_quoted_above = found.is_echo and step == len(found.related)
        yield f"{margin}= {_place(path, span)}: {'the fault' if is_quoted_above else escaped_line(message)}"
    for fix in found.fixes:
        yield f"{margin}= {'fix' if fix.safe else 'unsafe fix'}: {escaped_line(fix.title)}"


def _place(path: str, span: Span) -> str:
    return f"{escaped_line(paths.relative(path, os.getcwd()))}:{span.line + 1}:{span.column + 1}"


def _excerpt(snapshot: Snapshot, found: Diagnostic) -> tuple[str, int, int] | None:
    """The line, cut to fit, with where and how wide its underline is."""
    line = "" if found.rule == "limit-exceeded" else snapshot.lines(found.path).line(found.span.line)
    if not line.strip() or "\0" in line:
        return None
    start = found.span.column
    end = found.span.end_column if found.span.end_line == found.span.line else len(line)
    first = max(0, start - _WIDTH // 2) if len(line) > _WIDTH else 0
    last = first + _WIDTH
    pieces = (line[first:start], line[start : min(end, last)], line[min(end, last) : last])
    before, marked, after = (escaped(piece.replace("\t", "    ")) for piece in pieces)
    before = "…" * bool(first) + before
    return before + marked + after + "…" * (last < len(line)), _width(before), max(_width(marked), 1)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)
