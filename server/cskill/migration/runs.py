"""Runs examples in scratch copies, on the former runtime and on code whose migration is not written yet."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cskill.changes.model import after_moves, reversed_moves
from cskill.contract.runtime import ANY
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.migration.plan import Plan
from cskill.settings.dotenv import read_dotenv
from cskill.settings.user import UserSettings
from cskill.skills.discovery import skills_in
from cskill.skills.examples import read_examples
from cskill.skills.library import find_library
from cskill.skills.model import Skill
from cskill.testing.needs import start_of
from cskill.testing.results import ExampleResult
from cskill.testing.suite import Listeners, Suite, SuiteOptions

Chosen = Mapping[Skill, Sequence[str]]
"""The names of the examples, by their skills as those are before the migration."""
Runs = dict[tuple[Skill, str], ExampleResult | str]
"""A text says why the example could not run."""
OnDone = Callable[[int], None]


async def run_before(plan: Plan, chosen: Chosen, user: UserSettings, on_done: OnDone) -> Runs:
    disk, target = Snapshot(), plan.target.profiles[0]
    former = [it.name for it in ANY.profiles if it.rank < target.rank][-1]

    def adjust(request: RunRequest) -> RunRequest:
        library = find_library(disk, request.skill)
        installed = library.runtime.name if library else target.name
        if request.skill in plan.up_to_date:
            return _on_runtime(request, target.name, disk, user)
        return _on_runtime(request, former if installed == target.name else installed, disk, user)

    options = SuiteOptions(adjust=adjust, keeps_files=True)
    return await _run({skill: skill for skill in chosen}, chosen, options, disk, user, on_done)


async def run_after(plan: Plan, chosen: Chosen, user: UserSettings, on_done: OnDone) -> Runs:
    back = reversed_moves(plan.changes.folder_moves)

    def adjust(request: RunRequest) -> RunRequest:
        fixtures = {name: after_moves(path, back) for name, path in request.fixtures.items()}
        return _on_runtime(replace(request, fixtures=fixtures), plan.target.name, plan.snapshot, user)

    options = SuiteOptions(adjust=adjust, keeps_files=True, changes=plan.changes)
    skills = {afterwards(plan, skill): skill for skill in chosen}
    return await _run(skills, chosen, options, plan.snapshot, user, on_done)


def afterwards(plan: Plan, skill: Skill) -> Skill:
    real = os.path.realpath(skill.folder)
    folder = moved if (moved := after_moves(real, plan.changes.folder_moves)) != real else skill.folder
    found = [] if skill.is_agent else skills_in(plan.snapshot, folder)
    return next((it for it in found if it.kind == skill.kind), found[0] if found else skill)


def has_library(snapshot: Snapshot, skill: Skill, runtime: str) -> bool:
    library = find_library(snapshot, skill)
    return library is not None and library.runtime.name == runtime


def _on_runtime(request: RunRequest, runtime: str, snapshot: Snapshot, user: UserSettings) -> RunRequest:
    """With no network and an empty list of replies, no call of a model is ever sent."""
    fits = request.engine != "builtin" and has_library(snapshot, request.skill, runtime)
    request = replace(request, runtime=runtime, replies=request.replies or (), network=False)
    if fits or request.engine == "builtin" or request.is_drafted or not find_library(snapshot, request.skill):
        return replace(request, engine=None if fits else "builtin")
    # The built-in engine stands in for a library, which would have loaded this file.
    dotenv = snapshot.find_upward(request.cwd or start_of(snapshot, request), ".env")
    loaded = {
        name: value
        for name, value in reversed(read_dotenv(dotenv) if dotenv else [])
        if name not in user.environment
    }
    return replace(request, engine="builtin", env={**loaded, **request.env})


async def _run(
    skills: Mapping[Skill, Skill],
    chosen: Chosen,
    options: SuiteOptions,
    snapshot: Snapshot,
    user: UserSettings,
    on_done: OnDone,
) -> Runs:
    """`skills` gives for each skill to run what it is in `chosen`."""
    runs: Runs = {(skill, name): "It cannot be read." for skill in chosen for name in chosen[skill]}
    examples = {
        now: {it.name: it.span for it in read_examples(snapshot, now).examples if it.name in chosen[skill]}
        for now, skill in skills.items()
    }
    if not any(examples.values()):
        return runs
    suite = Suite(examples, options, user, snapshot=snapshot)
    for now, _, results, problems in await suite.run(Listeners(on_progress=lambda done, _: on_done(done))):
        why = {span: message for message, span in problems}
        runs |= {(skills[now], name): why[span] for name, span in examples[now].items() if span in why}
        runs |= {(skills[now], result.example.name): result for result in results}
    return runs
