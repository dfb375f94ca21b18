"""Runs one skill's prompts and examples in scratch copies, always as drafts."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from cskill.base.lazy_pattern import lazy_pattern
from cskill.drafting.attempts import Attempt, Lines
from cskill.drafting.prompts import Prompt
from cskill.execution.outcome import RunOutcome
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.scratch.blueprint import Needs
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.pool import ScratchPool
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example, Turn, read_examples
from cskill.skills.model import Skill
from cskill.testing.coverage import FileCoverage, coverage_of
from cskill.testing.example_run import ExampleJob, run_example
from cskill.testing.needs import needs_of, shared_needs, start_of
from cskill.testing.requests import FolderPlaceholders, request_for
from cskill.testing.results import ExampleResult, SkillResults
from cskill.testing.scratch_runs import changed_since, put_files, run_in_copy
from cskill.testing.suite import most_jobs

_NOW = datetime(2026, 1, 15, 9, 30, tzinfo=UTC).timestamp()
"""Today's date would pass twice and fail tomorrow, so the clock always stands still."""
_REACHES_DATA = lazy_pattern(
    r"""['"](node:)?(fs|sqlite)\b|['"]\.\./|\bopen\(|\b(pathlib|sqlite3|glob|shutil|os\.path|os\.listdir|context|\w+Agent)\b"""
)
"""Files, a shared module or the host."""
_MOST_REPLIES, _PATIENCE = 12, 10
"""For one prompt. The second is its time in seconds, unless the defaults set a `timeout`."""


class Runner:
    def __init__(
        self,
        skill: Skill,
        user: UserSettings,
        runtime: str | None,
        pool: ScratchPool,
        on_run: Callable[[], None],
    ) -> None:
        self.skill, self.user, self.snapshot = skill, user, Snapshot()
        self._runtime, self._pool, self._on_run = runtime, pool, on_run
        self.examples = read_examples(self.snapshot, skill)
        self.request = self._request_for(self.examples.defaults)
        """With nothing but the defaults."""
        self.start = start_of(self.snapshot, self.request)
        self.shared_needs: dict[Needs, Needs] = {}
        """From the needs of its defaults to those of a copy that serves other skills too."""
        self._jobs: asyncio.Semaphore | None = None

    async def attempt(self, prompt: Prompt) -> Attempt:
        defaults, (first, *further) = self.examples.defaults, prompt.texts
        example = defaults._replace(
            prompt=first,
            replies=(prompt.reply,) * _MOST_REPLIES,
            then=tuple(Turn(text, {}, defaults.context) for text in further),
            now=None if prompt.has_real_clock else _NOW if defaults.now is None else defaults.now,
        )
        request, turns = self._request_for(example), list[RunOutcome]()
        patience = min(_PATIENCE, project_settings(self.snapshot, self.skill.folder).limits.timeout)

        def goes_on(outcome: RunOutcome) -> bool:
            turns.append(outcome)
            return outcome.ok

        async with self._copy(request) as copy:
            put_files(copy, request, self.start)
            before = copy.changed_files()
            brief = replace(request, timeout=request.timeout or patience, is_judged=True)
            outcome = await run_in_copy(
                copy, brief, user=self.user, model=None, on_event=None, on_turn=goes_on
            )
            files = changed_since(before, copy)
        turns[outcome.turn - 1 :] = [outcome]
        lines, frames = (
            self.lines_of(ExampleResult(example, outcome, None)),
            outcome.error and outcome.error.frames,
        )
        failed_on = self.snapshot.lines(frames[0].path).line(frames[0].line) if frames else ""
        return Attempt(prompt, request, turns, files, lines, failed_on)

    @cached_property
    def code(self) -> str:
        """The text of the skill's own modules."""
        return "\n".join(self.snapshot.text(file.path) or "" for file in self.coverage())

    @property
    def may_use_data(self) -> bool:
        return bool(_REACHES_DATA.search(self.code))

    async def test(self, example: Example) -> ExampleResult:
        request = self._request_for(example)
        placeholders = FolderPlaceholders(self.snapshot, self.skill)
        job = ExampleJob(example, request, start_of(self.snapshot, request), placeholders)
        async with self._copy(request) as copy:
            return await run_example(job, copy, user=self.user, model=None, on_event=None)

    def coverage(self, *results: ExampleResult) -> list[FileCoverage]:
        return coverage_of([SkillResults(self.skill, self.examples.path, results, ())], [])

    def lines_of(self, result: ExampleResult) -> Lines:
        files = self.coverage(result)
        return frozenset((file.path, line) for file in files for line, count in file.counts.items() if count)

    def _request_for(self, example: Example) -> RunRequest:
        runtime = example.runtime or self._runtime
        return request_for(
            self.snapshot, self.skill, example, is_drafted=True, measures_coverage=True, runtime=runtime
        )

    @asynccontextmanager
    async def _copy(self, request: RunRequest) -> AsyncIterator[ScratchCopy]:
        needs = needs_of(self.snapshot, [request], self.user)
        needs = self.shared_needs.get(needs, needs)
        blueprint = await self._pool.blueprint(needs)
        self._jobs = self._jobs or asyncio.Semaphore(min(most_jobs(), blueprint.affordable_copies))
        async with self._jobs:
            copy = await self._pool.borrow(needs)
            yield copy
            self._pool.give_back(copy)
        self._on_run()


def share_copies(runners: Sequence[Runner], user: UserSettings) -> None:
    """As a test does. A copy for each skill would copy all the skills as often as there are skills."""
    needs = shared_needs(Snapshot(), [runner.request for runner in runners], user)
    for runner, its_needs in zip(runners, needs, strict=True):
        runner.shared_needs = {needs_of(runner.snapshot, [runner.request], user): its_needs}
