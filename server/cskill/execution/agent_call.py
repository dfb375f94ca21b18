"""Calls a skill through an agent: starts children as they are needed, and answers what they ask for."""

import asyncio
import os
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from cskill.base.errors import UsageError
from cskill.execution.child import Child
from cskill.execution.child_settings import child_settings
from cskill.execution.harness import Harness
from cskill.execution.host_calls import HostCalls
from cskill.execution.loader import Target, target_of
from cskill.execution.model_calls import ModelCalls
from cskill.execution.outcome import (
    Ending,
    Executed,
    Failure,
    InspectorReady,
    RunOutcome,
    UnusedReply,
)
from cskill.execution.plan import plan_for, portable_context
from cskill.execution.processes.channel import Params, Refusal
from cskill.execution.processes.launching import node_launch, python_launch
from cskill.execution.request import NextTurn
from cskill.execution.runnable import Runnable
from cskill.execution.script_faults import script_notes
from cskill.execution.scripted_model import ScriptedModel
from cskill.execution.sessions import Memory, stored_session
from cskill.execution.setup_advice import setup_notes
from cskill.execution.skill_calls import SkillCalls
from cskill.execution.stacks import failure_from
from cskill.execution.values import result_of, value_of
from cskill.languages.known import language_of
from cskill.settings.node import node_advice
from cskill.skills.discovery import usual_start
from cskill.skills.model import Skill


class AgentCall(Runnable):
    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        request, user, recorder = harness.request, harness.user, harness.recorder
        self._plan = plan = plan_for(harness)
        self._user = user
        self._recorder = recorder
        self.engine, self.runtime = plan.choice.engine, plan.choice.runtime.name
        self._scripted = (
            ScriptedModel(request.replies or (), request.recognisers) if request.is_scripted else None
        )
        self._models = ModelCalls(self._scripted or harness.model, user, plan, recorder)
        self._calls = SkillCalls(plan, user, recorder)
        self._host = HostCalls(plan, user, recorder)
        self._memory = request.memory or Memory()
        self._target: Target | None = None
        self._children: dict[str, Child] = {}
        self._setups: dict[Child, asyncio.Task[Params]] = {}
        self._coverage: list[Executed] = []

    async def perform(self) -> Ending:
        request, choice = self._plan.request, self._plan.choice
        if choice.surprising:
            how = "with the library's own arguments" if choice.library else "on the built-in engine"
            self._recorder.note(f"This ran {how}: {choice.reason}.")
        if choice.library and not self._models.replaces_the_librarys:
            self.harness.confinement.let_call_models(choice.library.folder)
        target = target_of(self._plan.snapshot, request.skill, choice.runtime, self._user.wording)
        if isinstance(target, Failure):
            return target
        self._target = target
        if request.session is not None and request.memory is None:
            session = stored_session(self._user, self.harness.start_dir, request.session)
            self._memory = self.harness.cleanup.enter_context(session)
        ending = await self._take_turns(target)
        if request.measures_coverage:
            for child in list(self._children.values()):
                self._coverage += [Executed(**file) for file in await child.ask("coverage", {})]
        return ending

    @property
    def is_setting_up(self) -> bool:
        return not all(task.done() for task in self._setups.values())

    def failure_of(self, report: Params) -> Failure:
        assert self._target
        return self._failure(report, self._target)

    def completed(self, outcome: RunOutcome) -> RunOutcome:
        if self._target is None:
            return outcome
        unused = self._scripted.unused if self._scripted else None
        outcome = outcome._replace(unused_replies=unused, coverage=tuple(self._coverage))
        is_judged = self._scripted and self._plan.request.is_judged
        notes = [
            *(() if is_judged else script_notes(outcome)),
            *setup_notes(self._plan, self._target, outcome),
        ]
        return outcome._replace(notes=(*outcome.notes, *notes))

    async def _take_turns(self, first: Target) -> Ending:
        async def take(turn: NextTurn) -> Ending:
            if self._scripted:
                self._scripted.begin_turn(turn.replies, turn.recognisers)
            target = await self._calls.target_named(turn.skill) if turn.skill else first
            if isinstance(target, str):
                return Failure("descriptor", target)
            return await self._take_turn(target, turn.prompt, portable_context(turn.context))

        ending = await self._take_turn(first, self._plan.request.prompt, self._plan.context)
        return await self.harness.further_turns(
            ending, take, lambda planned: {"unused_replies": self._replies_given_up(planned)}
        )

    def _replies_given_up(self, planned: list[NextTurn]) -> tuple[UnusedReply, ...] | None:
        if self._scripted is None:
            return None
        return self._scripted.unused if planned and planned[0].replies is not None else ()

    async def _take_turn(self, target: Target, prompt: str, context: Params) -> Ending:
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
        return result_of(ending["result"])

    async def _execute(self, target: Target, call: Params) -> Params:
        child = self._child(target)
        modules = [path for path in self._plan.setup if language_of(path).name == target.language]
        if modules:
            if child not in self._setups:
                self._setups[child] = self.harness.task(self._set_up(child, modules))
            # However the skill was reached, a failed set-up ends the run.
            if failure := (await asyncio.shield(self._setups[child])).get("failure"):
                self.harness.end(self._failure(failure, target))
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
            snapshot, harness = self._plan.snapshot, self.harness
            # A version manager picks the program by this folder, as it did for the check.
            folder = usual_start(snapshot, self._plan.request.skill)
            if target.language == "python":
                launch = python_launch(folder, snapshot, Skill(target.record["skillDir"]), self._user)
            else:
                launch = node_launch(folder, self._user)
            child = self._children[key] = Child(
                harness.process(launch),
                self._recorder,
                self._memory,
                is_debugged=self._plan.request.inspect is not None,
            )
            harness.cleanup.push_async_callback(child.hang_up)
            settings = child_settings(self._plan, target, self._user, self._models.replaces_the_librarys)
            harness.race(child.serve(settings, partial(self._answer, child), self._notice))
        return self._children[key]

    def _notice(self, method: str, params: Params) -> None:
        if method == "end":
            self._end_call(params)
        elif method == "host":
            self._host.record(params)
        elif method == "note":
            self._recorder.note(params["text"])
        elif method == "inspector":
            self._recorder.emit(InspectorReady(params["url"], urlsplit(params["url"]).port or 0))
        elif method == "rediscover":
            self._calls.rediscover()
        elif method == "crash":
            self.harness.end(self.failure_of(params))
        elif method == "unusable":
            self.harness.end(
                UsageError(params["message"] + (f" {node_advice(self._user)}" if params["blameNode"] else ""))
            )

    def _end_call(self, ending: Params) -> None:
        """It has a `reply`, a skill's `result` as JSON, the report of a `failure`, or only an `error`."""
        fields = {"reply": ending.get("reply"), "error": ending.get("error")}
        if report := ending.get("failure"):
            fields |= {"error": report["message"], "failure": self.failure_of(report)}
        elif text := ending.get("result"):
            fields |= {"reply": text, "result": value_of(text)}
        self._recorder.end(ending["call"], **fields)

    async def _answer(self, child: Child, method: str, params: Params) -> Any:
        if method == "complete":
            return await self._models.answer(params)
        if method == "begin":
            return (self._models if params["kind"] == "model" else self._calls).begin(params)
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
