"""The JSON of a check, and of the skills and places in it."""

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.text import Span
from cskill.check.report import Fixed, Report
from cskill.skills.model import Skill


def check_json(report: Report, fixed: Fixed, cwd: str) -> dict[str, object]:
    return {
        "skills": [skill_json(skill, cwd) for skill in report.skills],
        "diagnostics": [_diagnostic_json(found, cwd) for found in report.in_order],
        "notes": report.notes,
        **({"fixed": len(fixed.applied)} if fixed.patch is None else {"diff": fixed.patch}),
        "mended": [_diagnostic_json(found, cwd) for found in fixed.applied],
    }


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
