"""What every run gets, whatever it runs: guarded and confined processes, a time-out, and an outcome."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any, TypeVar

from cskill.base.errors import UsageError
from cskill.execution.confinement.report import Confinement
from cskill.execution.outcome import Ending, Failure, OnEvent, OnTurn, Result, RunOutcome
from cskill.execution.processes.launching import Launch, process_start
from cskill.execution.processes.process import ChildProcess
from cskill.execution.recorder import Recorder, milliseconds_since
from cskill.execution.request import NextTurn, RunRequest
from cskill.execution.runnable import Runnable
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.discovery import usual_start

T = TypeVar("T")


class Harness:
    def __init__(
        self,
        request: RunRequest,
        snapshot: Snapshot,
        user: UserSettings,
        model: Model | None = None,
        on_event: OnEvent | None = None,
        on_turn: OnTurn = lambda outcome: outcome.ok,
    ) -> None:
        """Raises `UsageError` if the run cannot start."""
        self._began = time.monotonic()
        self.request = request
        self.snapshot = snapshot
        self.user = user
        self.model = model
        self._on_turn = on_turn
        self.start_dir = request.start_dir or usual_start(snapshot, request.skill)
        self.cwd = request.cwd or self.start_dir
        self.settings = project_settings(snapshot, request.skill.folder).valid(self.cwd)
        if request.timeout is not None and not 0 < request.timeout < 1e9:
            raise UsageError(f"The time-out must be a positive number of seconds, not {request.timeout}.")
        if not os.path.isdir(self.cwd):
            raise UsageError(f"There is no folder {self.cwd} to run in.")
        self.recorder = Recorder(self.settings.limits.output, on_event)
        self.confinement = Confinement(request)
        self.cleanup = contextlib.AsyncExitStack()
        """Unwound when the run has ended."""
        self._processes: list[ChildProcess] = []
        self._tasks: list[asyncio.Task[Any]] = []
        self._clock: asyncio.Task[Ending] | None = None

    async def complete(self, runnable: Runnable, stop: asyncio.Event | None) -> RunOutcome:
        """Whichever comes first: a result, a failure, a child's death, the time-out or `stop`."""
        self._runnable = runnable
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        async with self.cleanup:
            self.cleanup.enter_context(self.confinement)
            try:
                self.race(runnable.perform())
                self._start_clock()
                if stop:
                    self.race(_cancelled(stop))
                ending = await self._ending
            finally:
                for process in self._processes:
                    process.stop()
                for task in self._tasks:
                    task.cancel()
                await asyncio.wait(self._tasks)
        self.recorder.end_open_calls()
        if self.recorder.listener_error:
            raise self.recorder.listener_error
        return runnable.completed(self._outcome_of(self._or_refusal(ending)))

    def process(self, launch: Launch) -> ChildProcess:
        """Not started yet. Its output is recorded, and it ends with the run."""
        start = process_start(launch, self.request, self.snapshot, self.user, self.confinement)
        process = ChildProcess(start, self.recorder.output)
        self._processes.append(process)
        self.cleanup.push_async_callback(process.close)
        return process

    def task(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """It is cancelled when the run ends."""
        self._tasks.append(task := asyncio.create_task(work))
        return task

    def race(self, contender: Coroutine[Any, Any, Ending]) -> asyncio.Task[Ending]:
        """A task whose end is the end of the run."""

        def finish(task: asyncio.Task[Ending]) -> None:
            if not task.cancelled():
                self.end(task.exception() or task.result())

        task = self.task(contender)
        task.add_done_callback(finish)
        return task

    def end(self, ending: Ending | BaseException) -> None:
        if self._ending.done():
            return
        if isinstance(ending, Failure) and ending.phase == "crash" and self._runnable.is_setting_up:
            ending = ending._replace(phase="setup")
        if isinstance(ending, BaseException):
            self._ending.set_exception(ending)
        else:
            self._ending.set_result(ending)

    def _or_refusal(self, ending: Ending) -> Ending:
        """What was refused counts even if the skill caught the error, and explains whatever followed."""
        is_cancelled = isinstance(ending, Failure) and ending.phase == "cancelled"
        refusal = None if is_cancelled else self.confinement.take_refusal()
        return self._runnable.failure_of(refusal) if refusal else ending

    async def further_turns(
        self,
        ending: Ending,
        take: Callable[[NextTurn], Awaitable[Ending]],
        known: Callable[[list[NextTurn]], Mapping[str, Any]] = lambda planned: {},
    ) -> Ending:
        """Those after the first, which had this `ending`. `known` adds fields to a turn's outcome."""
        planned = list(self.request.then)
        while planned or self.request.next_turn:
            ending = self._or_refusal(ending)
            if not self._on_turn(self._outcome_of(ending)._replace(**known(planned))):
                break
            turn = planned.pop(0) if planned else await self._awaited_turn()
            if turn is None:
                break
            self.recorder.turn += 1
            ending = await take(turn)
        return ending

    async def _awaited_turn(self) -> NextTurn | None:
        """The user's time to think does not count, and each turn gets the whole time-out."""
        assert self.request.next_turn
        if self._clock:
            self._clock.cancel()
        turn = await self.request.next_turn()
        self._start_clock()
        if turn:
            self._began = time.monotonic()  # A conversation is timed turn by turn.
        return turn

    def _start_clock(self) -> None:
        usual = self.settings.limits.timeout if self.request.inspect is None else None
        if seconds := self.request.timeout or usual:
            self._clock = self.race(self._time_out(seconds))

    async def _time_out(self, seconds: float) -> Failure:
        await asyncio.sleep(seconds)
        call = self.recorder.waiting_for
        waiting = f" It was waiting for the {call.kind} `{call.name}`." if call else ""
        what = "set-up" if self._runnable.is_setting_up else "skill"
        return Failure("timeout", f"The {what} timed out after {seconds:g} s and was stopped.{waiting}")

    def _outcome_of(self, ending: Ending) -> RunOutcome:
        recorder = self.recorder
        return RunOutcome(
            result=ending.value if isinstance(ending, Result) else None,
            error=ending if isinstance(ending, Failure) else None,
            engine=self._runnable.engine,
            runtime=self._runnable.runtime,
            duration_ms=milliseconds_since(self._began),
            stdout=recorder.text("stdout"),
            stderr=recorder.text("stderr"),
            truncated=recorder.truncated,
            calls=recorder.calls,
            has_all_calls=recorder.has_all_calls,
            has_overlaps=recorder.has_overlaps,
            notes=recorder.notes,
            turn=recorder.turn or 1,
            used_network=self.confinement.used_network,
        )


async def _cancelled(stop: asyncio.Event) -> Failure:
    await stop.wait()
    return Failure("cancelled", "The run was cancelled.")
