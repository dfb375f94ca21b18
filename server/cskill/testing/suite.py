"""Runs examples side by side, and reports them in the order of their files."""

import os
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.tasks import side_by_side
from cskill.changes.model import ChangeSet
from cskill.contract import Engine
from cskill.execution.outcome import Event, OnEvent
from cskill.execution.request import CannotRun, RunRequest
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.scratch.blueprint import Needs
from cskill.scratch.copy import ScratchCopy
from cskill.scratch.own_folders import path_meant
from cskill.scratch.pool import ScratchPool
from cskill.secrets.known import DotenvFinder
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example, ExampleProblem, read_examples
from cskill.skills.model import Skill
from cskill.testing.example_run import ExampleJob, run_example
from cskill.testing.needs import shared_needs, start_of
from cskill.testing.requests import FolderPlaceholders, example_named, request_for
from cskill.testing.results import ExampleResult, SkillResults
from cskill.testing.used import UseFinder, combined, following

_MOST_JOBS = 16

Chosen = Mapping[Skill, Collection[str] | None]
"""Each skill, with the names of the examples to run; None for all."""


class SuiteOptions(NamedTuple):
    runtime: str | None = None
    engine: Engine | None = None
    timeout: float | None = None
    jobs: int | None = None
    in_place: bool = False
    keeps_failed: bool = False
    is_live: bool = False
    """The real model answers, whatever is scripted."""
    repeat: int = 1
    measures_coverage: bool = False
    tracks_reads: bool = False
    inspect: int | None = None
    """Each example waits for a debugger, as in `RunRequest`."""
    candidate: Mapping[str, str] = {}
    """Code by absolute path, which each scratch copy gets."""
    changes: ChangeSet | None = None
    """Each scratch copy begins as if these were written. The suite's snapshot must show them too."""
    keeps_files: bool = False
    """Each result tells what became of the files that its example changed."""
    adjust: Callable[[RunRequest], RunRequest] = lambda request: request


class Listeners(NamedTuple):
    on_result: Callable[[Skill, ExampleResult], None] = lambda skill, result: None
    on_event: OnEvent | None = None
    """Like `on_result`, it hears of one example at a time, in order."""
    on_progress: Callable[[int, int], None] = lambda done, total: None


@dataclass
class _Slot:
    """One example, with its runs so far."""

    job: ExampleJob
    needs: Needs | None = None
    ended: list[ExampleResult | UsageError] = field(default_factory=list)
    held_events: list[Event] = field(default_factory=list)


class Suite:
    def __init__(
        self,
        chosen: Chosen,
        options: SuiteOptions,
        user: UserSettings,
        model: Model | None = None,
        *,
        snapshot: Snapshot | None = None,
    ) -> None:
        self._options = options
        self._user = user
        self._model = model
        self._listeners = Listeners()
        self._snapshot = snapshot or Snapshot()
        self._uses = UseFinder(self._snapshot)
        self._dotenvs = DotenvFinder()
        self._results: dict[Skill, SkillResults] = {}
        self._slots = [_Slot(job) for skill, names in chosen.items() for job in self._jobs(skill, names)]
        self._reported = self._done = 0
        if not options.in_place:
            needs = shared_needs(self._snapshot, [slot.job.request for slot in self._slots], user)
            for slot, its_needs in zip(self._slots, needs, strict=True):
                slot.needs = its_needs

    @property
    def run_count(self) -> int:
        return len(self._slots) * self._options.repeat

    async def run(self, listeners: Listeners | None = None) -> list[SkillResults]:
        self._listeners = listeners or self._listeners
        pending = (slot for slot in self._slots for _ in range(self._options.repeat))
        with ScratchPool(self._options.changes) as pool:
            jobs = self._options.jobs or await self._usual_jobs(pool)
            await side_by_side(self._work(pending, pool) for _ in range(min(jobs, self.run_count)))
        return list(self._results.values())

    async def _usual_jobs(self, pool: ScratchPool) -> int:
        """In place, examples share their files. Otherwise each job needs a copy."""
        needs = dict.fromkeys(slot.needs for slot in self._slots)
        affordable = [(await pool.blueprint(it)).affordable_copies if it else 1 for it in needs]
        return min([most_jobs(), *affordable])

    def _jobs(self, skill: Skill, names: Collection[str] | None) -> Iterator[ExampleJob]:
        snapshot, options = self._snapshot, self._options
        found = read_examples(snapshot, skill)
        chosen = found.examples if names is None else [example_named(found.examples, name) for name in names]
        self._results[skill] = SkillResults(skill, found.path, (), found.problems)
        if chosen and not skill.traits.can_run:
            self._complain(
                skill, f"These examples were not run: cskill cannot run {skill.descriptor_name}.", chosen[0]
            )
            return
        for example in chosen:
            if missing := [path for path in example.attachments if not snapshot.is_file(path)]:
                self._complain(
                    skill,
                    f"The attachment {paths.relative(missing[0], skill.folder)} is not a file.",
                    example,
                )
                continue
            request = request_for(
                *(snapshot, skill, example),
                runtime=options.runtime,
                engine=options.engine,
                timeout=options.timeout,
                inspect=options.inspect,
                measures_coverage=options.measures_coverage,
            )
            request = options.adjust(replace(request, files={**request.files, **options.candidate}))
            if options.is_live and not example.drafted:
                request = replace(
                    request, replies=None, then=[it._replace(replies=None) for it in request.then]
                )
            yield ExampleJob(
                example,
                request,
                start_of(snapshot, request),
                FolderPlaceholders(snapshot, skill),
                options.keeps_files,
                None
                if options.in_place or project_settings(snapshot, skill.folder).writable
                else self._dotenvs,
            )

    def _complain(self, skill: Skill, message: str, example: Example) -> None:
        known = self._results[skill]
        self._results[skill] = known._replace(
            problems=(*known.problems, ExampleProblem(message, example.span))
        )

    async def _work(self, pending: Iterator[_Slot], pool: ScratchPool) -> None:
        for slot in pending:
            try:
                slot.ended.append(await self._run(slot, pool))
            except CannotRun as obstacle:
                slot.ended.append(obstacle)
            self._done += 1
            self._report_in_order()
            self._listeners.on_progress(self._done, self.run_count)

    async def _run(self, slot: _Slot, pool: ScratchPool) -> ExampleResult:
        on_event = self._listeners.on_event and partial(self._pass_on, slot)
        run = partial(run_example, slot.job, user=self._user, model=self._model, on_event=on_event)
        if slot.needs is None:
            return await run(None)
        copy = await pool.borrow(slot.needs)
        try:
            result = await (self._followed(slot.job, copy, run) if self._options.tracks_reads else run(copy))
        except CannotRun:
            pool.give_back(copy)
            raise
        has_kept = any(isinstance(ended, ExampleResult) and ended.kept for ended in slot.ended)
        if self._options.keeps_failed and not result.ok and not has_kept:
            return result._replace(kept=pool.keep(copy, slot.job.start))
        pool.give_back(copy)
        return result

    async def _followed(
        self, job: ExampleJob, copy: ScratchCopy, run: Callable[[ScratchCopy], Awaitable[ExampleResult]]
    ) -> ExampleResult:
        with following(copy) as looked:
            result = await run(copy)
        for path in (path for turn in result.turns for path in turn.files):
            copy.snapshot.modified(copy.places.inside(path_meant(path, job.start)))
        return result._replace(used=self._uses.used_by(looked, copy, job.request, job.start, result.outcome))

    def _pass_on(self, slot: _Slot, event: Event) -> None:
        if self._listeners.on_event and slot is self._slots[self._reported]:
            self._listeners.on_event(event)
        else:
            slot.held_events.append(event)

    def _report_in_order(self) -> None:
        while self._reported < len(self._slots):
            slot = self._slots[self._reported]
            while slot.held_events:
                self._pass_on(slot, slot.held_events.pop(0))
            if len(slot.ended) < self._options.repeat:
                return
            self._reported += 1
            self._report(slot)

    def _report(self, slot: _Slot) -> None:
        skill, runs = slot.job.request.skill, [it for it in slot.ended if isinstance(it, ExampleResult)]
        if not runs:
            self._complain(skill, str(slot.ended[0]), slot.job.example)
            return
        shown = next((run for run in runs if not run.ok), runs[0])
        used = combined([run.used for run in runs if run.used])
        result = shown._replace(runs=len(runs), passes=sum(run.ok for run in runs), used=used)
        self._results[skill] = self._results[skill]._replace(results=(*self._results[skill].results, result))
        self._listeners.on_result(skill, result)


def most_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_JOBS)
