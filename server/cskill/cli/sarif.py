"""SARIF 2.1.0, for code scanning."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from cskill import __version__
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.text import Span
from cskill.rules.registry import RULES
from cskill.rules.rule import Rule

_LEVELS = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}
_ROOT = "%SRCROOT%"


def sarif_log(diagnostics: list[Diagnostic], notes: list[str], root: str) -> dict[str, object]:
    """Code scanning looks for each path from `root`, the top of the repository."""
    notifications = [{"level": "warning", "message": _message(note)} for note in notes]
    run = {
        "tool": {
            "driver": {"name": "cskill", "version": __version__, "rules": list(map(_rule, RULES.values()))}
        },
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {_ROOT: {"uri": Path(root).as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(found, root) for found in diagnostics],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary),
        "help": {**_message(rule.documentation), "markdown": _without_placeholders(rule.documentation)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(found: Diagnostic, root: str) -> dict[str, object]:
    return {
        "ruleId": found.rule,
        "ruleIndex": list(RULES).index(found.rule),
        "level": _LEVELS[found.severity],
        "message": _message(found.message),
        "locations": [_location(found.path, found.span, root)],
        "relatedLocations": [
            {"id": number, "message": _message(text), **_location(path, span, root)}
            for number, (path, span, text) in enumerate(found.related)
        ],
    }


def _message(text: str) -> dict[str, str]:
    """Brackets are escaped only where they could be misread, since a viewer may show the backslash."""
    if re.search(r"\]\(|\\[\\\[\]]", text):
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": _without_placeholders(text)}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _location(path: str, span: Span, root: str) -> dict[str, object]:
    relative = paths.relative(path, root)
    artifact = {"uri": quote(os.fsencode(relative)), "uriBaseId": _ROOT}
    names = ("startLine", "startColumn", "endLine", "endColumn")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": Path(path).as_uri()} if os.path.isabs(relative) else artifact,
            "region": {name: at + 1 for name, at in zip(names, span, strict=True)},
        }
    }
