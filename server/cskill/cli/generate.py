"""`cskill generate`."""

import argparse
import asyncio
import math
import os
import sys
import time
from collections.abc import Callable

from cskill.base.errors import UsageError
from cskill.changes.consent import Consent
from cskill.cli.generate_report import print_outcome, print_prompts
from cskill.cli.run_options import on_interrupt
from cskill.cli.selection import selector_here
from cskill.cli.terminal import Paint, escaped, print_json
from cskill.cli.wording import user_settings
from cskill.codegen.outcome import GenerationOutcome, Progress, outcomes_to_json
from cskill.codegen.request import DEFAULT_ATTEMPTS, GenerateRequest
from cskill.contract.profiles import RUNTIMES
from cskill.files.snapshot import Snapshot
from cskill.operations.generate import Choice, Mode, choose_skills, generate_each
from cskill.settings.user import UserSettings
from cskill.skills.freshness import find_modules
from cskill.skills.model import Skill

EXAMPLES = """\
cskill generate                 every stale module under this folder
cskill generate --diff shout    preview; the next generation writes the same code
cskill generate --check         in CI: fail if anything is stale
cskill generate --undo"""


_SECONDS_BETWEEN_LINES = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="a folder or a name (default: all here)")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--check", action="store_true", help="fail if any code is stale; calls no model")
    modes.add_argument("--diff", action="store_true", help="show the verified code instead of writing it")
    modes.add_argument(
        "--show-prompt", action="store_true", help="print what the model would get; calls none"
    )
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
    add_generation_options(parser, "module")


def add_generation_options(parser: argparse.ArgumentParser, unit: str) -> None:
    parser.add_argument(
        "--attempts",
        type=int,
        default=DEFAULT_ATTEMPTS,
        metavar="N",
        help=f"model calls for each {unit}, repairs included (default: %(default)s)",
    )
    parser.add_argument("--runtime", choices=RUNTIMES, help="the version of the library to write for")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.show_prompt:
        return _show_prompts(arguments)
    modes: tuple[Mode, ...] = ("check", "undo", "accept")
    mode: Mode = next((mode for mode in modes if getattr(arguments, mode)), "generate")
    return generate_and_report(arguments, mode, user_settings())


def generate_and_report(arguments: argparse.Namespace, mode: Mode, user: UserSettings) -> int:
    if arguments.attempts < 1:
        raise UsageError(f"--attempts must be at least 1, not {arguments.attempts}.")
    choice = choose_skills(selector_here(), arguments.skills, mode, user)
    try:
        outcomes = asyncio.run(_generate(choice, mode, arguments, user))
    except asyncio.CancelledError:
        print("cskill: Interrupted. No skill is left half written.", file=sys.stderr)
        return 130
    is_ok = all(outcome.ok for outcome in outcomes)
    if arguments.format == "json":
        print_json(outcomes_to_json(outcomes, os.getcwd()), indent=2)
    elif not outcomes:
        print("No Code Skills found.")
    elif mode != "spec" and not (arguments.skills or any(map(_is_worth_a_line, outcomes))):
        print("Nothing to generate: no skill here has a spec for code, such as specs/index.mjs.md.")
    return 0 if is_ok else 1


def _show_prompts(arguments: argparse.Namespace) -> int:
    from cskill.codegen.code.show_prompt import show_prompts

    user = user_settings()
    choice = choose_skills(selector_here(), arguments.skills, "generate", user)
    skills = [skill for skill in choice.skills if skill in choice.forced]
    shown = [show_prompts(GenerateRequest(skill, runtime=arguments.runtime), user) for skill in skills]
    is_ok = all(one.outcome.ok for one in shown)
    if arguments.format == "json":
        print_json({"ok": is_ok, "skills": [one.to_json(os.getcwd()) for one in shown]}, indent=2)
    else:
        print_prompts(shown)
    return 0 if is_ok else 1


def _is_worth_a_line(outcome: GenerationOutcome) -> bool:
    has_specs = find_modules(Snapshot(), outcome.skill)
    return bool(has_specs or outcome.writes_specs or outcome.restored or outcome.notes or not outcome.ok)


def progress_printer(skill: Skill) -> Callable[[Progress], None]:
    """Shows a generation's steps on standard error."""
    paint = Paint(sys.stderr)

    last_line = 0.0

    def show(progress: Progress) -> None:
        nonlocal last_line
        if progress.stage == "receiving" and time.monotonic() - last_line < _SECONDS_BETWEEN_LINES:
            return
        # The first sign of a reply is shown at once.
        last_line = time.monotonic() if progress.stage == "receiving" else -math.inf
        line = escaped(f"{skill.name}: {progress.message}")
        print(paint(line, "yellow" if progress.stage == "rejected" else "dim"), file=sys.stderr, flush=True)

    return show


async def _generate(
    choice: Choice, mode: Mode, arguments: argparse.Namespace, user: UserSettings
) -> list[GenerationOutcome]:
    def request_for(skill: Skill) -> GenerateRequest:
        return GenerateRequest(
            skill,
            Consent(arguments.force),
            dry_run=arguments.diff,
            run_examples=not arguments.no_examples,
            attempts=arguments.attempts,
            runtime=arguments.runtime,
            on_progress=progress_printer(skill),
        )

    task = asyncio.current_task()
    assert task is not None
    on_interrupt(task.cancel)  # A cancellation waits for a write to finish.
    outcomes = []
    async for outcome in generate_each(choice, mode, request_for, user):
        outcomes.append(outcome)
        has_specs = bool(find_modules(Snapshot(), outcome.skill))
        if arguments.format == "text" and (arguments.skills or _is_worth_a_line(outcome)):
            print_outcome(outcome, has_specs=has_specs, undo=arguments.undo, diff=arguments.diff)
    return outcomes
