"""A check's report, in each format."""

import os
import sys

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.text import count
from cskill.check.report import Fixed, Report
from cskill.cli.terminal import escaped, print_json, print_notes, print_patch
from cskill.files.snapshot import Snapshot
from cskill.operations.check_json import check_json

FORMATS = ("text", "json", "sarif", "github")
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def print_report(form: str, report: Report, snapshot: Snapshot, fixed: Fixed) -> None:
    cwd = os.getcwd()
    print_notes(report.notes)
    if form == "json":
        print_json(check_json(report, fixed, cwd))
        return
    # A fault in a shared helper is one diagnostic for each skill that loads it.
    distinct = list(
        {(found.path, found.span, found.rule, found.message): found for found in report.in_order}.values()
    )
    if fixed.applied:
        from cskill.cli.check_text import print_fixed

        print_fixed(fixed, sys.stdout if form == "text" and fixed.patch is None else sys.stderr)
    if form == "sarif":
        from cskill.cli.sarif import sarif_log

        print_json(sarif_log(distinct, report.notes, _repository(snapshot, cwd)), indent=2)
    elif form == "github":
        root = os.path.abspath(os.environ.get("GITHUB_WORKSPACE") or _repository(snapshot, cwd))
        for found in distinct:
            print(_annotation(found, root))
    else:
        from cskill.cli.check_text import print_text

        if fixed.patch is None:
            print_text(distinct, len(report.skills), len(fixed.applied), snapshot)
        else:
            print_patch(fixed.patch)
            print(f"Would apply {count(len(fixed.applied), 'fix', 'fixes')}.", file=sys.stderr)


def _repository(snapshot: Snapshot, cwd: str) -> str:
    """Where GitHub starts to look for a path. A checkout made without git has no `.git`."""
    from cskill.skills.ignores import repository_root

    workspace = os.path.abspath(os.environ.get("GITHUB_WORKSPACE") or cwd)
    return repository_root(snapshot, cwd) or (workspace if paths.is_within(cwd, workspace) else cwd)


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
    return escaped(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
