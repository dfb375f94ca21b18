"""Test results as JUnit XML, which CI systems display."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cskill import paths
from cskill.runtime.testing import SkillResults
from cskill.text import printable


def junit_report(skills: Sequence[SkillResults], cwd: str) -> str:
    root = Element("testsuites", {"name": "cskill", **_totals(skills)})
    for skill in skills:
        name, file = _xml(skill.skill.name), _xml(paths.relative(skill.path, cwd))
        suite = SubElement(root, "testsuite", {"name": name, **_totals([skill])})
        for message, span in skill.problems:
            line = str(span.line + 1)
            case = SubElement(suite, "testcase", name=f"{file}:{line}", classname=name, file=file, line=line)
            SubElement(case, "error", message=_xml(message), type="invalid-examples")
        for result in skill.results:
            example, outcome = result.example, result.outcome
            case = SubElement(suite, "testcase", name=_xml(example.name), classname=name, file=file)
            case.attrib |= {"line": str(example.span.line + 1), "time": _seconds(outcome.duration_ms)}
            if result.mismatch:
                failure = SubElement(case, "failure", message=_xml(result.mismatch.message))
                failure.text = _xml(result.explanation(cwd))
            for tag, text in (("system-out", outcome.stdout), ("system-err", outcome.stderr)):
                if text:
                    SubElement(case, tag).text = _xml(text)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def _totals(skills: Sequence[SkillResults]) -> dict[str, str]:
    results = [result for skill in skills for result in skill.results]
    errors = sum(len(skill.problems) for skill in skills)
    return {
        "tests": str(len(results) + errors),
        "failures": str(sum(not result.ok for result in results)),
        "errors": str(errors),
        "time": _seconds(sum(result.outcome.duration_ms for result in results)),
    }


def _seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"


def _xml(text: str) -> str:
    """XML has no way to write control characters, nor these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
