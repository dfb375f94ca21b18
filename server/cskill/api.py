"""The Python API. Import its names from `cskill`."""

import asyncio
import contextlib
import inspect
import logging
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import did_you_mean
from cskill.contract import ENGINES, Engine
from cskill.contract.profiles import RUNTIMES
from cskill.contract.runtime import ANY
from cskill.execution.outcome import Failure, RunOutcome
from cskill.execution.request import RunRequest
from cskill.execution.run import run_skill
from cskill.execution.sessions import Memory
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Message, Model, ModelError, Reply
from cskill.settings.user import UserSettings
from cskill.skills.discovery import discover
from cskill.skills.model import Skill, start_folder
from cskill.skills.registry import Registry

_log = logging.getLogger("cskill")
_GENERATIONS_AT_ONCE = 4


class SkillError(Exception):
    """A skill could not be run, or failed."""

    def __init__(
        self,
        message: str,
        phase: str,
        name: str | None = None,
        stack: str = "",
        stdout: str = "",
        stderr: str = "",
    ) -> None:
        super().__init__(message, phase)
        self.message = message
        self.phase = phase
        self.name = name
        self.stack = stack
        self.stdout = stdout
        self.stderr = stderr

    def __str__(self) -> str:
        return Failure("action", self.message, self.name).headline


@dataclass(frozen=True)
class Outcome:
    skill: str
    result: Any
    engine: str
    stdout: str
    stderr: str
    duration_ms: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Preparation:
    """What `mirror-code-generator` did for one skill."""

    skill: str
    folder: str
    written: tuple[str, ...]
    error: str | None


class RecursiveSkilledAgent:
    """Registers the Code Skills under a folder, generates their code from specs, and runs them."""

    def __init__(
        self,
        start_dir: str | os.PathLike[str] = ".",
        *,
        model: Model | Callable[[str], str | Awaitable[str]] | None = None,
        runtime: str | None = None,
        engine: Engine | None = None,
        timeout: float | None = None,
        generate: bool = True,
    ) -> None:
        self.start_dir = os.path.abspath(start_dir)
        if not os.path.isdir(self.start_dir):
            raise NotADirectoryError(f"There is no folder {self.start_dir}.")
        for value, choices in ((runtime, RUNTIMES), (engine, ENGINES)):
            if value is not None and value not in choices:
                raise ValueError(f"Expected one of {', '.join(choices)}, not {value!r}.")
        self._model = _as_model(model)
        self._runtime, self._engine, self._timeout, self._generate = runtime, engine, timeout, generate
        self._user = UserSettings()
        self._memory = Memory()
        self._skills: dict[str, Skill] = {}
        self._registry = Registry(ANY)
        self._unscheduled: list[Skill] = []
        self._preparations: dict[str, asyncio.Task[Preparation]] = {}
        self._slots = asyncio.Semaphore(_GENERATIONS_AT_ONCE)
        snapshot = Snapshot()
        for skill in _skills_for(snapshot, self.start_dir):
            self._register(snapshot, skill)

    async def __aenter__(self) -> Self:
        self._schedule()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Lets generation finish, unless the block raised."""
        try:
            if kind is None:
                await self.await_preparations()
        finally:
            for task in self._preparations.values():
                task.cancel()
            await asyncio.gather(*self._preparations.values(), return_exceptions=True)

    @property
    def skills(self) -> dict[str, str]:
        """Each registered skill's name, with its folder."""
        return {name: skill.folder for name, skill in self._skills.items()}

    def register_skill(self, folder: str | os.PathLike[str]) -> None:
        """Registers one more folder, or one again, and schedules its generation."""
        skill, snapshot = Skill(os.path.abspath(folder)), Snapshot()
        if not snapshot.is_file(skill.descriptor_path):
            raise SkillError(f"{skill.folder} is not a skill: it has no {contract.DESCRIPTOR}.", "descriptor")
        self._register(snapshot, skill)

    async def await_preparations(self) -> list[Preparation]:
        """Waits for all generation. A failure is returned and logged, never raised."""
        self._schedule()
        # Unlike `gather`, `wait` lets the generations go on if the one who waits is cancelled.
        while pending := [task for task in self._preparations.values() if not task.done()]:
            await asyncio.wait(pending)
        return [task.result() for task in self._preparations.values() if not task.cancelled()]

    async def execute_prompt(
        self,
        prompt: str,
        *,
        skill_name: str,
        context: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Outcome:
        """Waits for pending generation, then runs the code that is on disk."""
        if not isinstance(prompt, str):
            raise TypeError(f"The prompt must be a string, not {type(prompt).__name__}.")
        skill = self._registry.named(skill_name) or self._skills.get(skill_name)
        if skill is None:
            hint = did_you_mean(skill_name, list(self._skills))
            raise SkillError(
                f"There is no skill called `{skill_name}` in {self.start_dir}.{hint}", "descriptor"
            )
        preparations = await self.await_preparations()
        request = RunRequest(
            skill,
            prompt,
            context or {},
            runtime=self._runtime,
            engine=self._engine,
            timeout=self._timeout if timeout is None else timeout,
            memory=self._memory,
            start_dir=self.start_dir if paths.is_within(start_folder(skill.folder), self.start_dir) else None,
        )
        try:
            outcome = await run_skill(request, user=self._user, model=self._model)
        except UsageError as error:
            raise SkillError(str(error), "load") from None
        unprepared = next((done.error for done in preparations if done.folder == skill.folder), None)
        return self._outcome(skill, outcome, [f"Its generation failed: {unprepared}"] if unprepared else [])

    def _outcome(self, skill: Skill, run: RunOutcome, notes: list[str]) -> Outcome:
        if failure := run.error:
            message = " ".join([failure.message, *(notes if failure.phase == "load" else ())])
            stack = failure.stack(self.start_dir)
            error = SkillError(message, failure.phase, failure.name, stack, run.stdout, run.stderr)
            for frame in failure.frames:
                error.add_note(f"    {frame.text(self.start_dir)}")
            raise error
        return Outcome(
            skill.name, run.result, run.engine, run.stdout, run.stderr, run.duration_ms, (*run.notes, *notes)
        )

    def _register(self, snapshot: Snapshot, skill: Skill) -> None:
        self._skills[skill.name] = skill
        self._registry.register(snapshot, skill)
        if self._generate:
            self._unscheduled.append(skill)
        with contextlib.suppress(RuntimeError):  # With no event loop yet, the first await schedules it.
            self._schedule()

    def _schedule(self) -> None:
        loop = asyncio.get_running_loop()
        for skill in self._unscheduled:
            work = self._prepare(skill, self._preparations.get(skill.folder))
            self._preparations[skill.folder] = loop.create_task(
                work, name=f"{contract.GENERATOR} {skill.folder}"
            )
        self._unscheduled.clear()

    async def _prepare(self, skill: Skill, earlier: asyncio.Task[Preparation] | None) -> Preparation:
        """The internal `mirror-code-generator`, with the skill's folder as its input."""
        if earlier:
            await earlier
        if not os.path.isdir(skill.path(contract.SPECS_FOLDER)):
            return Preparation(skill.name, skill.folder, (), None)
        from cskill.codegen.request import GenerateRequest
        from cskill.operations.generate import generate_before_running

        async with self._slots:
            request = GenerateRequest(skill, runtime=self._runtime)
            written, error = await generate_before_running(request, self._user, self._model)
        if error:
            _log.warning("%s failed for %s: %s", contract.GENERATOR, skill.folder, error)
        return Preparation(skill.name, skill.folder, tuple(written), str(error) if error else None)


def _skills_for(snapshot: Snapshot, start: str) -> list[Skill]:
    """Those below the folder; failing that, those in the nearest `skills` folder above it."""
    for root in (start, *(paths.join(folder, contract.SKILLS_FOLDER) for folder in paths.ancestors(start))):
        if skills := [
            skill for skill in discover(snapshot, root) if skill.descriptor_name == contract.DESCRIPTOR
        ]:
            return skills
    return []


class _GivenModel:
    """A model that was passed in. Whatever it raises is a failed call, and never cskill's crash."""

    def __init__(self, model: Any) -> None:
        self._model = model

    async def complete(self, messages: Sequence[Message], **options: Any) -> Reply:
        try:
            if hasattr(self._model, "complete"):
                work = partial(self._model.complete, messages, **options)
            else:
                work = partial(self._model, "\n\n".join(message.content for message in messages))
            # In a thread, so that a blocking client cannot hold up a time-out.
            reply = await asyncio.to_thread(work)
            reply = await reply if inspect.isawaitable(reply) else reply
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"The model raised {type(error).__name__}: {error}") from error
        if not isinstance(reply, str | Reply):
            raise ModelError(f"The model must return a string or a Reply, not {type(reply).__name__}.")
        return Reply(reply) if isinstance(reply, str) else reply


def _as_model(model: object) -> Model | None:
    if model is not None and not callable(model) and not hasattr(model, "complete"):
        raise TypeError("The model must be a function of the prompt, or have a `complete` method.")
    return None if model is None else _GivenModel(model)
