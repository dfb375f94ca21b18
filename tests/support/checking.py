"""Checks workspaces in this process."""

import re

from cskill.base.text import LineIndex
from cskill.check.checker import Checker
from cskill.cli.wording import user_settings
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import discover
from tests.support.workspaces import write_files

_MARK = re.compile("«([a-z-]+)\\|(.*?)»", re.DOTALL)


def diagnose(root, runtime=None, user=None):
    with Checker(Snapshot(), user or user_settings(), runtime) as checker:
        return checker.check(discover(checker.snapshot, str(root)))


def rules_in(root, files, runtime=None):
    return sorted(found.rule for found in diagnose(write_files(root, files), runtime))


def errors(diagnostics):
    return {found.rule for found in diagnostics if found.severity == "error"}


def assert_marked(root, files, runtime=None):
    """`«rule|text»` in a file expects that rule on exactly that text; nothing else may be reported."""
    expected, plain = [], {}
    for name, content in files.items():
        places = []
        while isinstance(content, str) and (mark := _MARK.search(content)):
            content = content[: mark.start()] + mark[2] + content[mark.end() :]
            places.append((mark[1], mark.start(), mark.start() + len(mark[2])))
        expected += [(name, rule, LineIndex(content).span(start, end)) for rule, start, end in places]
        plain[name] = content
    diagnostics = diagnose(write_files(root, plain), runtime)
    found = {(d.path[len(str(root)) + 1 :].replace("\\", "/"), d.rule, d.span) for d in diagnostics}
    assert sorted(found) == sorted(expected), [d.message for d in diagnostics]
    return diagnostics
