"""A check's report, in each format."""

import json
import os
import sys

from cskill import paths
from cskill.check.report import Report
from cskill.diagnostics import Diagnostic
from cskill.skill.model import Skill
from cskill.text import Span, printable
from cskill.workspace.snapshot import Snapshot

FORMATS = ("text", "json", "sarif", "github")
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def print_report(
    form: str, report: Report, snapshot: Snapshot, *, patch: str | None = None, fixed: int = 0
) -> None:
    cwd = os.getcwd()
    diagnostics = sorted(report.diagnostics, key=lambda found: (found.path, found.span, found.rule))
    for note in report.notes:
        print(f"note: {printable(note)}", file=sys.stderr)
    if form == "json":
        document = {
            "skills": [skill_json(skill, cwd) for skill in report.skills],
            "diagnostics": [_diagnostic_json(found, cwd) for found in diagnostics],
            "notes": report.notes,
            **({"fixed": fixed} if patch is None else {"diff": patch}),
        }
        print(json.dumps(document))
        return
    # A fault in a shared helper is one diagnostic for each skill that loads it.
    distinct = list(
        {(found.path, found.span, found.rule, found.message): found for found in diagnostics}.values()
    )
    if form == "sarif":
        from cskill.cli.sarif import sarif_log

        print(json.dumps(sarif_log(distinct, report.notes, cwd), indent=2))
    elif form == "github":
        for found in distinct:
            print(_annotation(found, os.path.abspath(os.environ.get("GITHUB_WORKSPACE") or cwd)))
    else:
        from cskill.cli.check_text import print_patch, print_text

        if patch is None:
            print_text(distinct, len(report.skills), fixed, snapshot)
        else:
            print_patch(patch, fixed)


def skill_json(skill: Skill, cwd: str) -> dict[str, object]:
    return {"name": skill.name, "kind": skill.kind, "path": paths.relative(skill.folder, cwd)}


def _place_json(path: str, span: Span, cwd: str) -> dict[str, object]:
    names = ("line", "column", "endLine", "endColumn")
    return {"path": paths.relative(path, cwd), **{name: at + 1 for name, at in zip(names, span, strict=True)}}


def _diagnostic_json(found: Diagnostic, cwd: str) -> dict[str, object]:
    return {
        "rule": found.rule,
        "severity": found.severity,
        "message": found.message,
        "skill": paths.relative(found.skill, cwd),
        **_place_json(found.path, found.span, cwd),
        "related": [{"message": text, **_place_json(path, span, cwd)} for path, span, text in found.related],
        "fixes": [{"title": fix.title, "safe": fix.safe} for fix in found.fixes],
    }


def _annotation(found: Diagnostic, root: str) -> str:
    span = found.span
    properties = {
        "file": paths.relative(found.path, root),
        "line": span.line + 1,
        "endLine": span.end_line + 1,
    }
    if span.line == span.end_line:  # GitHub refuses columns on several lines.
        properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
    properties["title"] = f"cskill ({found.rule})"
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{_GITHUB_LEVELS[found.severity]} {listed}::{_escaped(found.message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
