"""One run: starts hosts as they are needed, and answers what the skills in them ask for."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cskill.errors import UsageError
from cskill.runtime.catalogue import Catalogue, Scope
from cskill.runtime.channel import Params, Refusal
from cskill.runtime.engines import EngineChoice
from cskill.runtime.host import Host, host_command, host_environment, python_command
from cskill.runtime.loader import Language, Target, target_of
from cskill.runtime.model_calls import ModelCalls
from cskill.runtime.outcome import Failure, InspectorReady
from cskill.runtime.recorder import Recorder
from cskill.runtime.request import RunRequest
from cskill.runtime.sessions import Memory
from cskill.runtime.stacks import failure_from
from cskill.settings.node import NODE_ADVICE
from cskill.settings.user import UserSettings
from cskill.skill import contract
from cskill.skill.examples import parse_json
from cskill.text import did_you_mean
from cskill.workspace.snapshot import Snapshot

_MAX_NESTING = 200
"""Whoever shows or compares a result recurses into it."""
_LIBRARY_ONLY = (
    f"Only {contract.LIBRARY} provides that, and the built-in engine does not. "
    "Install the library, and run with `--engine library`."
)


class Result(NamedTuple):
    value: Any


class Plan(NamedTuple):
    """All that is decided before a process starts."""

    request: RunRequest
    snapshot: Snapshot
    choice: EngineChoice
    scope: Scope
    context: Params
    call_depth: int
    timeout: float | None


class Run:
    def __init__(
        self,
        plan: Plan,
        target: Target,
        user: UserSettings,
        models: ModelCalls,
        recorder: Recorder,
        memory: Memory,
    ) -> None:
        self._plan = plan
        self._target = target
        self._user = user
        self._models = models
        self._recorder = recorder
        self._memory = memory
        self._hosts: dict[Language, Host] = {}
        self._tasks: list[asyncio.Task[Any]] = []
        self._catalogue: asyncio.Task[Catalogue] | None = None
        self._ending: asyncio.Future[Result | Failure] = asyncio.get_running_loop().create_future()

    async def complete(self, stop: asyncio.Event | None) -> Result | Failure:
        """Whichever comes first: a result, a failure, a host's death, the time-out or `stop`."""
        try:
            self._race(self._execute_target())
            if self._plan.timeout:
                self._race(self._time_out(self._plan.timeout))
            if stop:
                self._race(self._cancelled(stop))
            return await self._ending
        finally:
            for host in self._hosts.values():
                host.stop()
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
            for host in self._hosts.values():
                await host.close()

    def _race(self, contender: Coroutine[Any, Any, Result | Failure]) -> None:
        def finish(task: asyncio.Task[Result | Failure]) -> None:
            if not task.cancelled():
                self._end(task.exception() or task.result())

        self._tasks.append(asyncio.create_task(contender))
        self._tasks[-1].add_done_callback(finish)

    def _end(self, ending: Result | Failure | BaseException) -> None:
        if self._ending.done():
            return
        if isinstance(ending, BaseException):
            self._ending.set_exception(ending)
        else:
            self._ending.set_result(ending)

    async def _time_out(self, seconds: float) -> Failure:
        await asyncio.sleep(seconds)
        call = self._recorder.waiting_for
        waiting = f" It was waiting for the {call.kind} `{call.name}`." if call else ""
        return Failure("timeout", f"The skill timed out after {seconds:g} s and was stopped.{waiting}")

    async def _cancelled(self, stop: asyncio.Event) -> Failure:
        await stop.wait()
        return Failure("cancelled", "The run was cancelled.")

    async def _execute_target(self) -> Result | Failure:
        request = self._plan.request
        call = {
            "target": self._target._asdict(),
            "prompt": request.prompt,
            "context": self._plan.context,
            "depth": 0,
            "wantsSession": request.session is not None,
            **({"model": request.model_name} if request.model_name else {}),
        }
        ending = await self._host(self._target.language).execute(call)
        if "failure" in ending:
            return self._failure(ending["failure"])
        try:
            value = parse_json(ending["result"])
        except ValueError as error:
            return Failure("result", f"The result cannot be read back from JSON: {error}.")
        if _is_too_deep(value):
            return Failure("result", f"The result is nested more than {_MAX_NESTING} levels deep.")
        return Result(value)

    def _failure(self, report: Params) -> Failure:
        library = self._plan.choice.library
        return failure_from(report, self._plan.snapshot, self._target.entry, library and library.folder)

    def _host(self, language: Language) -> Host:
        if language not in self._hosts:
            command = host_command(language, self._user, has_overlay=bool(self._plan.request.overlay))
            host = self._hosts[language] = Host(self._recorder, self._memory)
            cwd, environment = self._plan.scope.cwd, host_environment(self._user)
            answer = partial(self._answer, host)
            self._race(host.serve(command, cwd, environment, self._settings(), answer, self._notice))
        return self._hosts[language]

    def _settings(self) -> Params:
        """What a host needs to know, the contract included."""
        request, snapshot, choice, scope, *_ = self._plan
        generations = contract.generations(choice.runtime)
        return {
            "scope": scope,
            "startDir": scope.start_dir,
            "generations": generations,
            "library": choice.library and choice.library.folder,
            "replacesModel": bool(choice.library) and self._models.replaces_the_librarys,
            "overlay": {snapshot.real(path): text for path, text in request.overlay.items()},
            "inspect": request.inspect,
            "catalogueCommand": python_command("cskill.runtime.catalogue"),
            "minimumNode": contract.MINIMUM_NODE,
            "action": contract.ACTION,
            "entries": contract.JAVASCRIPT_ENTRIES,
            "generator": contract.GENERATOR,
            "agentClasses": contract.AGENT_CLASSES,
            "agentFields": contract.AGENT_FIELDS,
            "agentMembers": {name: sorted(contract.agent_member_names(name)) for name in contract.BOTH},
            "libraryOnly": _LIBRARY_ONLY,
            "llmMembers": sorted(contract.llm_member_names(choice.runtime)),
        }

    def _notice(self, method: str, params: Params) -> None:
        if method == "end":
            self._recorder.end(params["call"], params.get("reply"), params.get("error"))
        elif method == "note":
            self._recorder.note(params["text"])
        elif method == "inspector":
            self._recorder.emit(InspectorReady(params["url"], urlsplit(params["url"]).port or 0))
        elif method == "rediscover":
            self._catalogue = None
        elif method == "crash":
            self._end(self._failure(params))
        elif method == "unusable":
            self._end(UsageError(params["message"] + (f" {NODE_ADVICE}" if params["blameNode"] else "")))

    async def _answer(self, host: Host, method: str, params: Params) -> Any:
        if method == "complete":
            return await self._models.answer(params)
        if method == "begin":
            return self._begin(params)
        if method == "enter":
            return await self._enter(params)
        # A call to a skill that the asking host cannot or will not run itself.
        host.accept_memory(params.pop("memory"))
        try:
            ending = await self._host(params["target"]["language"]).execute(params)
        except UsageError as error:
            raise Refusal(str(error)) from None
        return ending | {"memory": host.unseen_memory()}

    def _begin(self, call: Params) -> int:
        """Opens the record of a call, which the host ends."""
        number = self._recorder.begin(call["kind"], call["name"], call["prompt"], call["depth"])
        if call["kind"] == "skill" and call["depth"] >= self._plan.call_depth:
            raise self._refuse(
                number,
                f"Calling `{call['name']}` would pass the depth limit of {self._plan.call_depth} nested "
                "skills. Do skills call each other without end? `limits.call-depth` in cskill.toml sets it.",
            )
        return number

    async def _enter(self, call: Params) -> Params:
        """Like `_begin`, and finds the skill too."""
        self._catalogue = self._catalogue or asyncio.create_task(
            asyncio.to_thread(Catalogue, self._plan.scope)
        )
        catalogue = await asyncio.shield(self._catalogue)
        name = call["name"]
        number = self._begin(call | {"kind": "skill"})
        skill = catalogue.named(name)
        if skill is None and contract.normalise_name(name) in contract.BUILT_IN_SKILLS:
            raise self._refuse(number, f"`{name}` is a skill of the library. {_LIBRARY_ONLY}")
        if skill is None:
            hint = did_you_mean(name, catalogue.names)
            raise self._refuse(number, f"The skill `{name}` was not found: it is not registered.{hint}")
        if not skill.is_code:
            raise self._refuse(
                number, f"`{name}` has {skill.descriptor_name}, so is no Code Skill. {_LIBRARY_ONLY}"
            )
        target = target_of(Snapshot(self._plan.request.overlay), skill, self._plan.choice.runtime)
        if isinstance(target, Failure):
            raise self._refuse(number, f"Cannot run `{name}`. {target.message}")
        return {"call": number, "target": target._asdict()}

    def _refuse(self, call: int, message: str) -> Refusal:
        self._recorder.end(call, error=message)
        return Refusal(message)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_NESTING):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [part for item in containers for part in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)
