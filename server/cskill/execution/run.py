"""One run: starts children as they are needed, and answers what the skills in them ask for."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cskill.base.errors import UsageError
from cskill.base.strict_json import parse_json
from cskill.execution.channel import Params, Refusal
from cskill.execution.child import Child
from cskill.execution.child_settings import child_settings
from cskill.execution.confinement.report import Confinement
from cskill.execution.launching import node_launch, process_start, python_launch
from cskill.execution.loader import Target
from cskill.execution.model_calls import ModelCalls
from cskill.execution.outcome import Executed, Failure, InspectorReady
from cskill.execution.plan import Plan, portable_context
from cskill.execution.recorder import Recorder
from cskill.execution.request import NextTurn
from cskill.execution.sessions import Memory
from cskill.execution.skill_calls import SkillCalls
from cskill.execution.stacks import failure_from
from cskill.languages.known import language_of
from cskill.settings.node import node_advice
from cskill.settings.user import UserSettings
from cskill.skills.model import Skill

_MAX_NESTING = 200
"""Whoever shows or compares a result recurses into it."""


class Result(NamedTuple):
    value: Any


class TurnHooks(NamedTuple):
    goes_on: Callable[[Result | Failure], bool]
    """Is given the end of a turn that another may follow."""
    on_begin: Callable[[NextTurn], None]


class Run:
    def __init__(
        self,
        plan: Plan,
        target: Target,
        user: UserSettings,
        models: ModelCalls,
        recorder: Recorder,
        memory: Memory,
        confinement: Confinement,
    ) -> None:
        self._plan = plan
        self._target = target
        self._user = user
        self._models = models
        self._recorder = recorder
        self._memory = memory
        self._confinement = confinement
        self._children: dict[str, Child] = {}
        self._tasks: list[asyncio.Task[Any]] = []
        self._clock: asyncio.Task[Any] | None = None
        self._calls = SkillCalls(plan, user, recorder)
        self._setups: dict[Child, asyncio.Task[Params]] = {}
        self.coverage: list[Executed] = []
        self._ending: asyncio.Future[Result | Failure] = asyncio.get_running_loop().create_future()

    async def complete(self, hooks: TurnHooks, stop: asyncio.Event | None) -> Result | Failure:
        """Whichever comes first: a result, a failure, a child's death, the time-out or `stop`."""
        try:
            self._race(self._take_turns(hooks))
            self._start_clock()
            if stop:
                self._race(self._cancelled(stop))
            ending = await self._ending
        finally:
            for child in self._children.values():
                child.stop()
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
            for child in self._children.values():
                await child.close()
        return self._or_refusal(ending)

    def _or_refusal(self, ending: Result | Failure) -> Result | Failure:
        """What was refused counts even if the skill caught the error, and explains whatever followed."""
        is_cancelled = isinstance(ending, Failure) and ending.phase == "cancelled"
        refusal = None if is_cancelled else self._confinement.take_refusal()
        return self._failure(refusal, self._target) if refusal else ending

    def _race(self, contender: Coroutine[Any, Any, Result | Failure]) -> None:
        def finish(task: asyncio.Task[Result | Failure]) -> None:
            if not task.cancelled():
                self._end(task.exception() or task.result())

        self._tasks.append(asyncio.create_task(contender))
        self._tasks[-1].add_done_callback(finish)

    def _end(self, ending: Result | Failure | BaseException) -> None:
        if self._ending.done():
            return
        if isinstance(ending, Failure) and ending.phase == "crash" and self._is_setting_up:
            ending = ending._replace(phase="setup")
        if isinstance(ending, BaseException):
            self._ending.set_exception(ending)
        else:
            self._ending.set_result(ending)

    def _start_clock(self) -> None:
        if self._plan.timeout:
            self._race(self._time_out(self._plan.timeout))
            self._clock = self._tasks[-1]

    async def _time_out(self, seconds: float) -> Failure:
        await asyncio.sleep(seconds)
        call = self._recorder.waiting_for
        waiting = f" It was waiting for the {call.kind} `{call.name}`." if call else ""
        what = "set-up" if self._is_setting_up else "skill"
        return Failure("timeout", f"The {what} timed out after {seconds:g} s and was stopped.{waiting}")

    @property
    def _is_setting_up(self) -> bool:
        return not all(task.done() for task in self._setups.values())

    async def _cancelled(self, stop: asyncio.Event) -> Failure:
        await stop.wait()
        return Failure("cancelled", "The run was cancelled.")

    async def _take_turns(self, hooks: TurnHooks) -> Result | Failure:
        request = self._plan.request
        ending = await self._take_turn(self._target, request.prompt, self._plan.context)
        planned = list(request.then)
        while (planned or request.next_turn) and hooks.goes_on(ending := self._or_refusal(ending)):
            turn = planned.pop(0) if planned else await self._awaited_turn()
            if turn is None:
                break
            hooks.on_begin(turn)
            self._recorder.turn += 1
            target = await self._calls.target_named(turn.skill) if turn.skill else self._target
            if isinstance(target, str):
                ending = Failure("descriptor", target)
            else:
                ending = await self._take_turn(target, turn.prompt, portable_context(turn.context))
        if request.measures_coverage:
            for child in list(self._children.values()):
                self.coverage += [Executed(**file) for file in await child.ask("coverage", {})]
        return ending

    async def _awaited_turn(self) -> NextTurn | None:
        """The user's time to think does not count, and each turn gets the whole time-out."""
        assert self._plan.request.next_turn
        if self._clock:
            self._clock.cancel()
        turn = await self._plan.request.next_turn()
        self._start_clock()
        return turn

    async def _take_turn(self, target: Target, prompt: str, context: Params) -> Result | Failure:
        request = self._plan.request
        call = {
            "target": target._asdict(),
            "prompt": prompt,
            "context": context,
            "depth": 0,
            "wantsSession": request.session is not None or bool(request.then or request.next_turn),
            **({"model": request.model_name} if request.model_name else {}),
        }
        ending = await self._execute(target, call)
        if "failure" in ending:
            return self._failure(ending["failure"], target)
        try:
            value = parse_json(ending["result"])
        except ValueError as error:
            return Failure("result", f"The result cannot be read back from JSON: {error}.")
        if _is_too_deep(value):
            return Failure("result", f"The result is nested more than {_MAX_NESTING} levels deep.")
        return Result(value)

    async def _execute(self, target: Target, call: Params) -> Params:
        child = self._child(target)
        modules = [path for path in self._plan.setup if language_of(path).name == target.language]
        if modules:
            if child not in self._setups:
                self._setups[child] = asyncio.create_task(self._set_up(child, modules))
                self._tasks.append(self._setups[child])
            # However the skill was reached, a failed set-up ends the run.
            if failure := (await asyncio.shield(self._setups[child])).get("failure"):
                self._end(self._failure(failure, target))
                return {"failure": failure}
        return await child.execute(call)

    async def _set_up(self, child: Child, modules: list[str]) -> Params:
        for path in filter(lambda path: not os.path.isfile(path), modules):
            message = f"There is no set-up module {path}. `host-setup` is relative to cskill.toml."
            return {"failure": {"phase": "setup", "name": None, "message": message, "frames": []}}
        turn, self._recorder.turn = self._recorder.turn, 0
        try:
            ending: Params = await child.ask("setUp", {"modules": modules, "context": self._plan.context})
            return ending
        finally:
            self._recorder.turn = turn

    def _failure(self, report: Params, target: Target) -> Failure:
        library = self._plan.choice.library
        return failure_from(report, self._plan.snapshot, target, library and library.folder)

    def _child(self, target: Target) -> Child:
        """JavaScript skills share a process, as in an agent. Each Python skill gets its own."""
        key = target.entry if target.language == "python" else target.language
        if key not in self._children:
            if target.language == "python":
                launch = python_launch(self._plan.snapshot, Skill(target.record["skillDir"]), self._user)
            else:
                launch = node_launch(self._user)
            if launch.note:
                self._recorder.note(launch.note)
            child = self._children[key] = Child(self._recorder, self._memory)
            start = process_start(launch, self._plan, self._confinement)
            settings = child_settings(self._plan, target, self._user, self._models.replaces_the_librarys)
            self._race(child.serve(start, settings, partial(self._answer, child), self._notice))
        return self._children[key]

    def _notice(self, method: str, params: Params) -> None:
        if method == "end":
            self._recorder.end(params["call"], params.get("reply"), params.get("error"))
        elif method == "note":
            self._recorder.note(params["text"])
        elif method == "inspector":
            self._recorder.emit(InspectorReady(params["url"], urlsplit(params["url"]).port or 0))
        elif method == "rediscover":
            self._calls.rediscover()
        elif method == "crash":
            self._end(self._failure(params, self._target))
        elif method == "unusable":
            self._end(
                UsageError(params["message"] + (f" {node_advice(self._user)}" if params["blameNode"] else ""))
            )

    async def _answer(self, child: Child, method: str, params: Params) -> Any:
        if method == "complete":
            return await self._models.answer(params)
        if method == "begin":
            return self._calls.begin(params)
        if method == "catalogue":
            return (await self._calls.catalogue()).to_json()
        if method == "enter":
            return await self._calls.enter(params)
        # A call to a skill that the asking child cannot or will not run itself.
        child.accept_memory(params.pop("memory"))
        try:
            ending = await self._execute(Target(**params["target"]), params)
        except UsageError as error:
            raise Refusal(str(error)) from None
        return ending | {"memory": child.unseen_memory()}


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_NESTING):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [part for item in containers for part in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)
