"""`cskill generate`."""

import argparse
import asyncio
import json
import os
import sys
import time
from collections.abc import Callable

from cskill.cli.generate_report import print_outcome
from cskill.cli.run_options import on_interrupt
from cskill.cli.terminal import Paint
from cskill.errors import UsageError
from cskill.generation import service
from cskill.generation.outcome import GenerationError, Outcome, Progress, outcomes_to_json
from cskill.generation.plan import skills_to_force
from cskill.generation.request import DEFAULT_ATTEMPTS, GenerateRequest
from cskill.models.configuration import configured_model
from cskill.settings.user import UserSettings
from cskill.skill import contract
from cskill.skill.freshness import find_modules
from cskill.skill.model import Skill
from cskill.text import printable
from cskill.workspace.discovery import discover, skill_named, skills_for_paths, skills_in
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill generate                 every stale module under this folder
cskill generate --diff shout    preview; the next generation writes the same code
cskill generate --check         in CI: fail if anything is stale
cskill generate --undo"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="a folder or a name (default: all here)")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--check", action="store_true", help="fail if any code is stale; calls no model")
    modes.add_argument("--diff", action="store_true", help="show the verified code instead of writing it")
    modes.add_argument("--undo", action="store_true", help="restore what the last generation replaced")
    modes.add_argument(
        "--accept", action="store_true", help="record the code as it is as up to date; calls no model"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace code that was edited or written by hand; if nothing is stale, generate again",
    )
    parser.add_argument(
        "--no-examples", action="store_true", help="do not run the examples, which run the generated code"
    )
    parser.add_argument(
        "--attempts",
        type=int,
        default=DEFAULT_ATTEMPTS,
        metavar="N",
        help="model calls for each module, repairs included (default: %(default)s)",
    )
    parser.add_argument(
        "--runtime", choices=contract.RUNTIMES, help="the generation of the library to write for"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.attempts < 1:
        raise UsageError(f"--attempts must be at least 1, not {arguments.attempts}.")
    user = UserSettings()
    groups = _chosen_skills(arguments, user)
    skills = list(dict.fromkeys(skill for group in groups for skill in group))
    forced = {skill for group in groups if arguments.force for skill in skills_to_force(Snapshot(), group)}
    try:
        outcomes = asyncio.run(_handle_all(skills, forced, arguments, user))
    except asyncio.CancelledError:
        print("cskill: Interrupted. No skill is left half written.", file=sys.stderr)
        return 130
    if arguments.format == "json":
        print(json.dumps(outcomes_to_json(outcomes, os.getcwd()), indent=2))
    elif not outcomes:
        print("No Code Skills found.")
    elif not arguments.skills and not any(find_modules(Snapshot(), skill) for skill in skills):
        print("Nothing to generate: no skill here has a spec for code, such as specs/index.mjs.md.")
    return 0 if all(outcome.ok for outcome in outcomes) else 1


def progress_printer(skill: Skill) -> Callable[[Progress], None]:
    """Shows a generation's steps on standard error."""
    paint = Paint(sys.stderr)

    def show(progress: Progress) -> None:
        line = printable(f"{skill.name}: {progress.message}")
        print(paint(line, "yellow" if progress.stage == "rejected" else "dim"), file=sys.stderr, flush=True)

    return show


def _chosen_skills(arguments: argparse.Namespace, user: UserSettings) -> list[list[Skill]]:
    """Those that each argument means."""
    snapshot = Snapshot()
    if arguments.skills:
        return [_skills_meant(snapshot, argument) for argument in arguments.skills]
    skills = [skill for skill in skills_for_paths(snapshot, [os.curdir]) if skill.is_code]
    if arguments.accept and len(skills) > 1:
        raise UsageError("Name the skills whose code you accept: cskill generate --accept SKILL")
    if arguments.undo:
        try:
            return [service.last_generated(skills, user=user) or skills]
        except GenerationError as error:
            raise UsageError(str(error)) from None
    return [skills]


def _skills_meant(snapshot: Snapshot, argument: str) -> list[Skill]:
    folder = os.path.abspath(argument)
    is_above_skills = snapshot.is_dir(folder) and not skills_in(snapshot, folder)
    if is_above_skills and (below := [skill for skill in discover(snapshot, folder) if skill.is_code]):
        return below
    skill = skill_named(snapshot, argument)
    if not skill.is_code:
        raise UsageError(f"`{skill.name}` has {skill.descriptor_name}; cskill generates only Code Skills.")
    return [skill]


async def _handle_all(
    skills: list[Skill], forced: set[Skill], arguments: argparse.Namespace, user: UserSettings
) -> list[Outcome]:
    task = asyncio.current_task()
    assert task is not None
    on_interrupt(task.cancel)  # A cancellation waits for a write to finish.
    began = time.time_ns()
    outcomes = []
    for skill in skills:
        outcome = await _handle(skill, arguments, user, began, force=skill in forced)
        outcomes.append(outcome)
        has_specs = bool(find_modules(Snapshot(), skill))
        if arguments.format == "text" and (has_specs or arguments.skills or not outcome.ok or outcome.notes):
            print_outcome(outcome, has_specs=has_specs, undo=arguments.undo, diff=arguments.diff)
    return outcomes


async def _handle(
    skill: Skill, arguments: argparse.Namespace, user: UserSettings, began: int, *, force: bool
) -> Outcome:
    if arguments.check:
        return service.report_stale(skill, user=user)
    if arguments.undo:
        return await service.undo_generation(skill, user=user, force=arguments.force)
    if arguments.accept:
        return await service.accept_code(skill, user=user)
    request = GenerateRequest(
        skill,
        force=force,
        dry_run=arguments.diff,
        run_examples=not arguments.no_examples,
        attempts=arguments.attempts,
        runtime=arguments.runtime,
        began=began,
        on_progress=progress_printer(skill),
    )
    return await service.generate_skill(request, user=user, model=configured_model(user))
