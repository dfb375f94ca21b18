"""A workspace in which skills can be run on either engine.

The library engine uses the stand-in of `fixtures/`, or the checkout of AchillesAgentLib that
CSKILL_TEST_LIBRARY_RECURSIVE or CSKILL_TEST_LIBRARY_MAIN names.
"""

import os
import shutil
import time

import psutil
import pytest

from cskill.base import paths
from cskill.cli.wording import user_settings
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.skills.model import Skill
from cskill.testing.scratch_runs import run_in_scratch
from tests.support.workspaces import REPOSITORY, skill_files, write_files

GENERATIONS = ("recursive", "main")
RIGS = [(engine, generation) for engine in ("builtin", "library") for generation in GENERATIONS]


def checkout_of(generation):
    return os.environ.get(f"CSKILL_TEST_LIBRARY_{generation.upper()}")


def needs_checkout(generation):
    if not checkout_of(generation):
        pytest.skip(f"CSKILL_TEST_LIBRARY_{generation.upper()} names no checkout of the library")


def install_library(root, generation, stand_in=False):
    folder = root / "node_modules/achillesAgentLib"
    folder.parent.mkdir(parents=True, exist_ok=True)
    if checkout_of(generation) and not stand_in:
        folder.symlink_to(os.path.abspath(checkout_of(generation)))
    else:
        shutil.copytree(REPOSITORY / "fixtures/stand-in-library", folder)
        (folder / f"{generation}.mjs").rename(folder / "index.mjs")
    return folder


class Workspace:
    def __init__(self, root, engine="builtin", runtime=None):
        self.root, self.engine, self.runtime = root, engine, runtime
        if engine == "library":
            install_library(root, runtime)

    def skill(self, name, entry, files=None, folder=None):
        write_files(self.root, skill_files(name, entry, files, folder))

    def python_skill(self, name, entry, files=None):
        self.skill(name, None, {"src/index.py": entry, **(files or {})})

    def calling(self, name, prompt="'x'", context="{}"):
        """JavaScript that calls a skill through `args`, as this generation does."""
        if self.runtime == "main":
            return f"args.mainAgent.executeSkill('{name}', {prompt}, {{ context: {context} }})"
        return f"args.recursiveAgent.executePrompt({prompt}, {{ skillName: '{name}', context: {context} }})"

    async def run(self, name="demo", prompt="hi", *, model=None, on_event=None, stop=None, **fields):
        skill = Skill(str(self.root / (name if "/" in name else f"skills/{name}")))
        request = RunRequest(skill, prompt, **{"engine": self.engine, "runtime": self.runtime, **fields})
        how = {"user": user_settings(), "model": model, "on_event": on_event, "stop": stop}
        return (
            (await run_in_scratch(request, **how)).outcome
            if request.files
            else await run_skill(request, **how)
        )

    async def result(self, *arguments, **fields):
        outcome = await self.run(*arguments, **fields)
        assert outcome.ok, (outcome.error, outcome.stderr)
        return outcome.result

    def places(self, failure):
        """The stack, as `skills/…:line`."""
        return [f"{paths.relative(frame.path, str(self.root))}:{frame.line + 1}" for frame in failure.frames]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
