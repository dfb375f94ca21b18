"""Runs in a scratch copy, in this process."""

import asyncio
import os

import pytest

from cskill.cli.wording import user_settings
from cskill.execution.confinement import system_guard
from cskill.execution.request import RunRequest
from cskill.skills.model import Skill
from cskill.testing.scratch_runs import run_in_scratch

needs_guard = pytest.mark.skipif(not system_guard.has_system_guard(), reason="this system has no guard")
needs_reports = pytest.mark.skipif(
    "seccomp" not in system_guard.describe(), reason="what other programs try is not reported here"
)


def run(project, prompt="", name="demo", **fields):
    request = RunRequest(Skill(str(project.root / "skills" / name)), prompt, **fields)
    return asyncio.run(run_in_scratch(request, user=user_settings())).outcome


def unmapped(path):
    """A path in a form in which cskill cannot know it, and so cannot lead it into the copy."""
    return os.fsencode(path).hex()


def state_of(folder):
    """Every entry's bytes, mode, time and number of names."""
    return {
        path: (path.is_file() and path.read_bytes(), status.st_mode, status.st_mtime_ns, status.st_nlink)
        for path in (folder, *folder.rglob("*"))
        if (status := path.lstat())
    }
