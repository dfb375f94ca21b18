"""Test results as JUnit XML, which CI systems display."""

import re
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cskill.base import paths
from cskill.base.text import FILE_START, printable
from cskill.cli.terminal import COMMAND_ANYWHERE, COMMAND_AT_LINE_START
from cskill.skills.examples import ExampleProblem
from cskill.skills.model import Skill
from cskill.testing.results import SkillResults


def junit_report(skills: Sequence[SkillResults], cwd: str, lacking_examples: Iterable[Skill] = ()) -> str:
    lack = (ExampleProblem("This skill has no examples.", FILE_START),)
    skills = [*skills, *(SkillResults(skill, skill.descriptor_path, (), lack) for skill in lacking_examples)]
    root = Element("testsuites", {"name": "cskill", **_totals(skills)})
    for skill in skills:
        name, file = _xml(skill.skill.name), _xml(paths.relative(skill.path, cwd))
        suite = SubElement(root, "testsuite", {"name": name, **_totals([skill])})
        for message, span in skill.problems:
            line = str(span.line + 1)
            case = SubElement(suite, "testcase", name=f"{file}:{line}", classname=name, file=file, line=line)
            SubElement(case, "error", message=_xml(message), type="invalid-examples")
        for result in skill.results:
            example, outcome = result.example, result.shown
            case = SubElement(suite, "testcase", name=_xml(example.name), classname=name, file=file)
            case.attrib |= {"line": str(example.span.line + 1), "time": _seconds(outcome.duration_ms)}
            if result.mismatch:
                failure = SubElement(case, "failure", message=_xml(result.mismatch.message))
                failure.text = _xml(result.explanation(cwd))
            for tag, text in (("system-out", outcome.stdout), ("system-err", outcome.stderr)):
                if text:
                    SubElement(case, tag).text = _xml(text)
    indent(root)
    # As character references these read back the same, and a CI runner that sees the report obeys none.
    text = re.sub(COMMAND_ANYWHERE, "#&#35;", tostring(root, encoding="unicode"))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + re.sub(COMMAND_AT_LINE_START, r"\1&#58;:", text)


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
