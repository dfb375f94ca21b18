"""Runs each example on the former runtime and on the migrated code, in scratch copies, and compares."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.text import count, first_of
from cskill.changes.model import after_moves, reversed_moves
from cskill.contract.runtime import ANY
from cskill.execution.engines import library_only
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.migration.differences import described, excerpt, first_difference
from cskill.migration.manual import ManualStep
from cskill.migration.plan import Plan
from cskill.settings.user import UserSettings
from cskill.skills.discovery import skills_in, usual_start
from cskill.skills.examples import read_examples
from cskill.skills.library import find_library
from cskill.skills.model import Skill
from cskill.testing.example_run import without_secrets
from cskill.testing.expectations import Mismatch
from cskill.testing.results import ExampleResult
from cskill.testing.suite import Listeners, Suite, SuiteOptions

_NEEDS_A_MODEL = "It needs a real model. Script the model's `replies` to have it compared."


class Remark(NamedTuple):
    """On one example, at its place after the migration."""

    skill: Skill
    name: str
    path: str
    line: int
    message: str

    def to_json(self, cwd: str) -> dict[str, str]:
        return {"skill": paths.relative(self.skill.folder, cwd), "name": self.name, "message": self.message}


class Proof(NamedTuple):
    same: int = 0
    changed: Sequence[Remark] = ()
    failing: Sequence[Remark] = ()
    """Before and after, in the same way."""
    left_out: Sequence[Remark] = ()
    without_examples: Sequence[Skill] = ()
    was_run: bool = True

    @property
    def manual(self) -> list[ManualStep]:
        return [
            ManualStep(it.path, it.line, f"The example `{it.name}` {verdict}. {it.message}")
            for verdict, remarks in (("has another outcome", self.changed), ("fails", self.failing))
            for it in remarks
        ]

    def summary(self) -> Iterator[str]:
        changed = f"; {len(self.changed)} changed" if self.changed else ""
        vouch = f"{count(self.same, 'example')} {'vouches' if self.same == 1 else 'vouch'}"
        if self.was_run:
            yield f"{vouch if self.same else 'No example vouches'} for the migration{changed}."
        else:
            yield "No example was run, so none vouches for the migration."
        reasons: dict[str, list[str]] = {}
        for remark in self.left_out:
            reasons.setdefault(remark.message, []).append(f"`{remark.name}` of {remark.skill.name}")
        yield from (f"Left out: {', '.join(names)}. {reason}" for reason, names in reasons.items())
        if names := [skill.name for skill in self.without_examples]:
            yield f"Skills with no examples: {first_of(names, 50)}."

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "same": self.same,
            "changed": [it.to_json(cwd) for it in self.changed],
            "leftOut": [it.to_json(cwd) for it in (*self.failing, *self.left_out)],
            "withoutExamples": [paths.relative(it.folder, cwd) for it in self.without_examples],
        }


Chosen = Mapping[Skill, Sequence[str]]
_Run = ExampleResult | str
"""A text says why the example could not run."""
_Runs = dict[tuple[Skill, str], _Run]
"""By skill and example."""


class Comparison:
    def __init__(self, plan: Plan, user: UserSettings) -> None:
        self._changes, self._migrated, self._target = plan.changes, plan.snapshot, plan.target
        self._up_to_date, self._user = plan.up_to_date, user
        self._disk = Snapshot()

    def unproven(self, without_examples: Sequence[Skill]) -> Proof:
        return Proof(without_examples=[self._afterwards(skill) for skill in without_examples])

    async def prove(
        self, chosen: Chosen, without_examples: Sequence[Skill], on_progress: Callable[[int, int], None]
    ) -> Proof:
        total = 2 * sum(map(len, chosen.values()))
        before = await self._run_before(chosen, lambda done, _: on_progress(done, total))
        after = await self._run_after(chosen, lambda done, _: on_progress(total // 2 + done, total))
        # What differs between two runs of the same code, such as a time, proves nothing.
        doubtful: dict[Skill, list[str]] = {}
        for (skill, name), earlier in before.items():
            if self._difference(self._afterwards(skill), earlier, after[skill, name], earlier):
                doubtful.setdefault(skill, []).append(name)
        again = before | await self._run_before(doubtful, lambda done, total: None)
        verdicts: dict[str, list[Remark]] = {"same": [], "changed": [], "failing": [], "left out": []}
        for (skill, name), earlier in before.items():
            now = self._afterwards(skill)
            found = read_examples(self._migrated, now)
            line = next((it.span.line for it in found.examples if it.name == name), 0)
            verdict, message = self._verdict(now, earlier, after[skill, name], again[skill, name])
            verdicts[verdict].append(Remark(now, name, found.path, line, message))
        same, changed, failing, left_out = verdicts.values()
        return Proof(len(same), changed, failing, left_out, self.unproven(without_examples).without_examples)

    def _verdict(self, skill: Skill, before: _Run, after: _Run, again: _Run) -> tuple[str, str]:
        earlier = before if isinstance(before, ExampleResult) and _has_run(before) else None
        if _needs_a_model(earlier or after):
            return "left out", _NEEDS_A_MODEL
        if isinstance(after, str):
            return "left out", after
        refusals = (it.message for it in (after.outcome.error, after.mismatch) if it)
        had_the_library = earlier is None or earlier.outcome.engine == "library"
        if had_the_library and any(library_only(self._user) in message for message in refusals):
            return "left out", self._needs_the_library
        # Where the former runtime is not at hand, the example's expectations are the record of it.
        found = self._difference(skill, earlier, after, again) if earlier else None
        differs = found and described(without_secrets(found, after.example, skill, after.outcome, self._user))
        if after.mismatch and (earlier is None or earlier.ok):
            lead = "It passed before, and now fails." if earlier else "It fails on the migrated code."
            return "changed", f"{lead} {differs or _why(after)}"
        # A skill that is for the new version already may well fail on the former one.
        is_rewritten = any(paths.is_within(path, skill.folder) for path in self._changes.changed)
        if differs and (is_rewritten or after.mismatch or (earlier and earlier.ok)):
            lead = "It failed before, and now passes. " if after.ok and earlier and not earlier.ok else ""
            return "changed", lead + differs
        return ("same", "") if after.ok else ("failing", f"It does so on both runtimes. {_why(after)}")

    def _difference(self, skill: Skill, before: _Run, after: _Run, again: _Run) -> Mismatch | None:
        if isinstance(before, str) or isinstance(after, str) or isinstance(again, str):
            return None
        start = self._migrated.real(usual_start(self._migrated, skill))
        return first_difference(before, after, again, self._changes.folder_moves, start)

    async def _run_before(self, chosen: Chosen, on_progress: Callable[[int, int], None]) -> _Runs:
        def on_former_runtime(request: RunRequest) -> RunRequest:
            return self._on(request, self._former_runtime(request.skill), self._disk)

        options = SuiteOptions(adjust=on_former_runtime, keeps_files=True)
        return await self._run({skill: skill for skill in chosen}, chosen, options, self._disk, on_progress)

    async def _run_after(self, chosen: Chosen, on_progress: Callable[[int, int], None]) -> _Runs:
        back = reversed_moves(self._changes.folder_moves)

        def on_target(request: RunRequest) -> RunRequest:
            fixtures = {name: after_moves(path, back) for name, path in request.fixtures.items()}
            return self._on(replace(request, fixtures=fixtures), self._target.name, self._migrated)

        options = SuiteOptions(adjust=on_target, keeps_files=True, changes=self._changes)
        skills = {self._afterwards(skill): skill for skill in chosen}
        return await self._run(skills, chosen, options, self._migrated, on_progress)

    async def _run(
        self,
        skills: Mapping[Skill, Skill],
        chosen: Chosen,
        options: SuiteOptions,
        snapshot: Snapshot,
        on_progress: Callable[[int, int], None],
    ) -> _Runs:
        """`skills` gives for each skill to run what it is called in `chosen`."""
        runs: _Runs = {(skill, name): "It cannot be read." for skill in chosen for name in chosen[skill]}
        named = {
            now: [it.name for it in read_examples(snapshot, now).examples if it.name in chosen[skill]]
            for now, skill in skills.items()
        }
        if not any(named.values()):
            return runs
        for results in await Suite(named, options, self._user, snapshot=snapshot).run(
            Listeners(on_progress=on_progress)
        ):
            skill, problems = skills[results.skill], {it.span: it.message for it in results.problems}
            for example in read_examples(snapshot, results.skill).examples:
                if example.span in problems and example.name in chosen[skill]:
                    lacks_library = not (
                        results.skill.traits.has_code or _fits(snapshot, results.skill, self._target.name)
                    )
                    runs[skill, example.name] = (
                        self._needs_the_library if lacks_library else problems[example.span]
                    )
            runs |= {(skill, result.example.name): result for result in results.results}
        return runs

    def _on(self, request: RunRequest, runtime: str, snapshot: Snapshot) -> RunRequest:
        """With no replies at all, a call of the model is refused and never sent."""
        fits = request.engine != "builtin" and _fits(snapshot, request.skill, runtime)
        return replace(
            request, runtime=runtime, engine=None if fits else "builtin", replies=request.replies or ()
        )

    @property
    def _needs_the_library(self) -> str:
        return f"Only the {self._target.name} library can run it. Install that, and test the skill."

    def _former_runtime(self, skill: Skill) -> str:
        if skill in self._up_to_date:
            return self._target.name
        library = find_library(self._disk, skill)
        if library and library.runtime.name != self._target.name:
            return library.runtime.name
        return [it.name for it in ANY.profiles if it.rank < self._target.profiles[0].rank][-1]

    def _afterwards(self, skill: Skill) -> Skill:
        real = os.path.realpath(skill.folder)
        folder = moved if (moved := after_moves(real, self._changes.folder_moves)) != real else skill.folder
        found = [] if skill.is_agent else skills_in(self._migrated, folder)
        return next((it for it in found if it.kind == skill.kind), found[0] if found else skill)


def _fits(snapshot: Snapshot, skill: Skill, runtime: str) -> bool:
    """Whether the installed library is of this version."""
    library = find_library(snapshot, skill)
    return library is not None and library.runtime.name == runtime


def _has_run(result: ExampleResult) -> bool:
    """Not if that runtime, or its stand-in, does not even find or load the skill."""
    return result.outcome.error is None or result.outcome.error.phase not in ("descriptor", "load")


def _needs_a_model(result: _Run) -> bool:
    if isinstance(result, str) or any(turn.replies is not None for turn in result.example.turns):
        return False
    return any(call.kind == "model" for call in result.outcome.calls)


def _why(result: ExampleResult) -> str:
    mismatch = result.mismatch
    return f"{mismatch.message} Got: {excerpt(mismatch.actual)}" if mismatch else ""
