"""Says of each example whether it vouches for a migration: whether it passes, and does what it did."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from cskill.base import paths
from cskill.base.text import count, first_of
from cskill.execution.engines import library_only
from cskill.migration.differences import described, excerpt, first_difference
from cskill.migration.plan import Plan
from cskill.migration.runs import Chosen, afterwards, has_library, run_after, run_before
from cskill.migration.steps import ManualStep
from cskill.settings.user import UserSettings
from cskill.skills.discovery import usual_start
from cskill.skills.examples import read_examples
from cskill.skills.model import Skill
from cskill.testing.expectations import Mismatch
from cskill.testing.hiding import Hider
from cskill.testing.results import ExampleResult

Verdict = Literal["same", "changed", "failing", "needs the library", "left out"]
"""A failing example does so before and after, in the same way."""
_Run = ExampleResult | str
_MOST_NAMES = 50
_MOST_REPEATS = 3


class Judged(NamedTuple):
    """An example, at its place after the migration."""

    skill: Skill
    name: str
    path: str
    line: int
    verdict: Verdict
    message: str

    def to_json(self, cwd: str) -> dict[str, str]:
        return {"skill": paths.relative(self.skill.folder, cwd), "name": self.name, "message": self.message}


class Proof(NamedTuple):
    examples: Sequence[Judged] | None
    """None if the user wanted none to run."""
    without_examples: Sequence[Skill]

    def having(self, *verdicts: Verdict) -> list[Judged]:
        return [it for it in self.examples or () if it.verdict in verdicts]

    @property
    def manual(self) -> Iterator[ManualStep]:
        for it in self.having("changed", "failing"):
            yield ManualStep(it.path, it.line, f"The example `{it.name}`: {it.message}")
        for it in self.having("needs the library"):
            yield ManualStep(it.path, it.line, f"This example was not compared. {it.message}")

    def summary(self) -> Iterator[str]:
        same, changed = len(self.having("same")), len(self.having("changed"))
        vouch = f"{count(same, 'example')} vouch" if same > 1 else f"{same or 'No'} example vouches"
        if self.examples is None:
            yield "No example was run, so none vouches for the migration."
        else:
            yield f"{vouch} for the migration{f'; {changed} changed' if changed else ''}."
        reasons: dict[str, list[str]] = {}
        for it in self.having("needs the library", "left out"):
            reasons.setdefault(it.message, []).append(
                f"`{it.name}` of {'the whole agent' if it.skill.is_agent else it.skill.name}"
            )
        yield from (f"Left out: {first_of(names, _MOST_NAMES)}. {why}" for why, names in reasons.items())
        if names := [skill.name for skill in self.without_examples]:
            yield f"Skills with no examples: {first_of(names, _MOST_NAMES)}."

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "same": len(self.having("same")),
            "changed": [it.to_json(cwd) for it in self.having("changed")],
            "leftOut": [it.to_json(cwd) for it in self.having("failing", "needs the library", "left out")],
            "withoutExamples": [paths.relative(it.folder, cwd) for it in self.without_examples],
        }


async def compare_examples(
    plan: Plan, chosen: Chosen, user: UserSettings, on_progress: Callable[[int, int], None]
) -> list[Judged]:
    half = sum(map(len, chosen.values()))
    before = await run_before(plan, chosen, user, lambda done: on_progress(done, 2 * half))
    after = await run_after(plan, chosen, user, lambda done: on_progress(half + done, 2 * half))
    # Further runs on the former runtime show what differs anyway, such as a time or a random choice.
    again = dict(before)
    for _ in range(_MOST_REPEATS):
        doubtful: dict[Skill, list[str]] = {}
        for (skill, name), earlier in before.items():
            if _difference(plan, skill, earlier, after[skill, name], again[skill, name]):
                doubtful.setdefault(skill, []).append(name)
        again |= await run_before(plan, doubtful, user, lambda done: None)
    judged = []
    for key, earlier in before.items():
        skill, name = afterwards(plan, key[0]), key[1]
        found = read_examples(plan.snapshot, skill)
        line = next((it.span.line for it in found.examples if it.name == name), 0)
        verdict = _verdict(plan, skill, earlier, after[key], again[key], user)
        judged.append(Judged(skill, name, found.path, line, *verdict))
    return judged


def _verdict(
    plan: Plan, skill: Skill, before: _Run, after: _Run, again: _Run, user: UserSettings
) -> tuple[Verdict, str]:
    """Where the former runtime is not at hand, the example's expectations are the record of it."""
    earlier = before if isinstance(before, ExampleResult) and _is_as_it_was(before) else None
    needs_the_library = f"It needs the {plan.target.name} library. Install that, and test the skill."
    if _needs_a_model(earlier or after):
        return "left out", "It needs a real model. Script the model's `replies` to have it compared."
    if isinstance(after, str):
        is_at_hand = skill.traits.has_code or has_library(plan.snapshot, skill, plan.target.name)
        return ("left out", after) if is_at_hand else ("needs the library", needs_the_library)
    is_library_code = {
        skill.name,
        *(it.folder for it in after.outcome.calls),
    } & plan.importing_another_version
    if after.example.network and any(it.outcome.used_network for it in (earlier, after) if it):
        return "left out", "It needs the network, through which it might reach a real model."
    if is_library_code and after.outcome.was_refused:
        return "needs the library", needs_the_library
    refusals = (it.message for it in (after.outcome.error, after.mismatch) if it)
    had_the_library = earlier is None or earlier.outcome.engine == "library"
    if had_the_library and any(library_only(user) in message for message in refusals):
        return "needs the library", needs_the_library
    found = _difference(plan, skill, earlier, after, again) if earlier else None
    differs = found and described(Hider(after.example, skill, after.outcome, user).mismatch(found))
    why = f"{after.mismatch.message} Got: {excerpt(after.mismatch.actual)}" if after.mismatch else ""
    if not after.ok and (earlier is None or earlier.ok):
        lead = "It passed before, and now fails." if earlier else "It fails on the migrated code."
        return "changed", f"{lead} {differs or why}"
    is_mended = after.ok and earlier is not None and not earlier.ok
    # A skill that needs no rewrite and passes only now was written for the new version.
    if differs and (not is_mended or any(paths.is_within(it, skill.folder) for it in plan.changes.changed)):
        return "changed", "It failed before, and now passes. " * is_mended + differs
    if not after.ok:
        return "failing", f"It fails with and without the migration. {why}"
    if is_library_code:
        return "needs the library", needs_the_library
    return "same", ""


def _difference(plan: Plan, skill: Skill, before: _Run, after: _Run, again: _Run) -> Mismatch | None:
    if isinstance(before, str) or isinstance(after, str) or isinstance(again, str):
        return None
    start = plan.snapshot.real(usual_start(plan.snapshot, skill))
    return first_difference(before, after, again, plan.changes.folder_moves, start)


def _is_as_it_was(result: ExampleResult) -> bool:
    """Not if the skill is for a library that the built-in engine cannot stand in for."""
    error, engine = result.outcome.error, result.outcome.engine
    return error is None or not (
        error.phase == "descriptor" or (engine == "builtin" and error.phase in ("load", "confinement"))
    )


def _needs_a_model(result: _Run) -> bool:
    if isinstance(result, str) or any(turn.replies is not None for turn in result.example.turns):
        return False
    return any(call.kind == "model" for call in result.outcome.calls)
