"""A shell command is one more thing to run: this small class gets all that a skill's run has."""

import asyncio

import pytest

from cskill.cli.wording import user_settings
from cskill.execution.confinement.system_guard import describe
from cskill.execution.outcome import Failure, Result
from cskill.execution.processes.launching import Launch
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.execution.runnable import Runnable
from cskill.files.snapshot import Snapshot
from cskill.scratch.pool import ScratchPool
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.testing.example_run import ExampleJob, run_example
from cskill.testing.needs import needs_of, start_of
from cskill.testing.requests import FolderPlaceholders, request_for
from tests.execution.support import is_running, wait_until
from tests.support.systems import posix_only
from tests.testing.support import example

pytestmark = posix_only


class ShellCommand(Runnable):
    async def perform(self):
        harness = self.harness
        process = harness.process(Launch(["/bin/sh", "-c", harness.request.prompt], harness.cwd))
        await process.start()
        await process.exited.wait()
        await process.close()
        printed = harness.recorder.text
        return Failure("action", printed("stderr")) if process.status else Result(printed("stdout"))


@pytest.fixture
def skill(project):
    """With no library, so that no agent could run it."""
    project.write(
        {"skills/rows/SKILL.md": "---\nname: rows\ndescription: Counts.\n---\n", "kept.txt": "mine"}
    )
    return Skill(str(project.root / "skills/rows"), "skill", "SKILL.md")


async def as_example(project, skill, command, **keys):
    project.write({"skills/rows/examples.toml": example(prompt=command, **keys)})
    snapshot, user, before = Snapshot(), user_settings(), project.files()
    [written] = read_examples(snapshot, skill).examples
    request = request_for(snapshot, skill, written, runnable=ShellCommand)
    job = ExampleJob(written, request, start_of(snapshot, request), FolderPlaceholders(snapshot, skill))
    with ScratchPool() as pool:
        copy = await pool.borrow(needs_of(snapshot, [request], user))
        result = await run_example(job, copy, user=user, model=None, on_event=None)
    assert project.files() == before
    return result


async def test_it_runs_in_a_scratch_copy_and_is_judged(project, skill):
    result = await as_example(
        project,
        skill,
        'cat data.csv; echo "$WHO" > kept.txt; pwd -P >&2',
        files='{ "data.csv" = "a,b" }',
        env='{ WHO = "Ada" }',
        result='"a,b"',
        files_after='{ "kept.txt" = "Ada\\n" }',
    )
    assert result.ok, result.mismatch
    assert result.outcome.stderr == f"{project.root.resolve()}\n"


async def test_its_failure_can_be_expected(project, skill):
    assert (await as_example(project, skill, "echo no rows >&2; exit 3", error='"no rows"')).ok
    assert not (await as_example(project, skill, "echo no rows >&2; exit 3", result='""')).ok


async def test_it_is_confined(project, skill, tmp_path):
    if "seccomp" not in describe():
        pytest.skip("needs a system guard that reports")
    outside = tmp_path / "outside.txt"
    result = await as_example(project, skill, f"echo x > {outside}; true", result='""')
    assert result.outcome.was_refused and str(outside) in result.outcome.error.message
    assert not outside.exists()


async def test_it_times_out(project, skill):
    result = await as_example(project, skill, "sleep 600", timeout="0.2", result='""')
    assert result.outcome.error.phase == "timeout"


async def test_its_output_is_passed_on_and_a_stop_leaves_no_process(skill):
    stop = asyncio.Event()
    request = RunRequest(skill, "sleep 600 & echo $!; wait", runnable=ShellCommand)
    outcome = await run_skill(request, user=user_settings(), on_event=lambda _: stop.set(), stop=stop)
    assert outcome.error.phase == "cancelled"
    wait_until(lambda: not is_running(int(outcome.stdout)))
