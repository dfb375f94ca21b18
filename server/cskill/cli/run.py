"""`cskill run`: the result goes to standard output, and all else to standard error."""

import argparse
import asyncio
import os
import sys
from dataclasses import replace
from typing import Any

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.strict_json import parse_json
from cskill.base.text import decode_as_saved
from cskill.cli.run_options import add_engine_options, add_timeout_option, on_interrupt
from cskill.cli.run_report import RunReport
from cskill.cli.selection import selector_here
from cskill.cli.terminal import escaped, print_json
from cskill.cli.wording import user_settings
from cskill.execution.outcome import Event, InspectorReady
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.operations.run import RequestedRun, perform_run, requested_run
from cskill.scratch.own_folders import path_shown
from cskill.settings.user import UserSettings
from cskill.skills.library import find_entry
from cskill.skills.model import Skill
from cskill.testing.needs import start_of
from cskill.testing.scratch_runs import ScratchRun

EXAMPLES = """\
cskill run shout "hello"
cskill run skills/total - --context '{"tenant": "a"}' < order.json
cskill run summarise "the report" --attach report.txt --save "summarises a report"
cskill run close-order 17 --scratch --save "closes an order"
cskill run close-order --example "closes an order"
cskill run chat "and then?" --session demo
cskill run shout "hello" --inspect
cskill run rows "python scripts/count.py data.csv" --scratch --save "counts rows"\
"""
_INTERRUPTED = 130


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skill", metavar="SKILL", help="a skill's folder or name")
    add_run_options(parser)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "prompt",
        metavar="PROMPT",
        nargs="?",
        help="the prompt, or for a SKILL.md skill a command line; - reads standard input",
    )
    add("--context", metavar="JSON", help="an object, whose keys are also copied onto args")
    add_engine_options(parser)
    add_timeout_option(parser)
    add("--generate", action="store_true", help="first bring src/ up to date with specs/")
    add("--format", choices=("text", "json"), default="text")
    add("--attach", metavar="FILE", action="append", default=[], help="add a file to attachments; repeatable")
    add("--session", metavar="NAME", help="keep sessionMemory between runs, under this name")
    add("--model", metavar="NAME", help="the caller's choice of model, where the runtime passes args.model")
    add("--start-dir", metavar="FOLDER", help="where the agent starts (default: the folder above skills/)")
    add("--inspect", action="store_true", help="wait for a debugger to attach to Node")
    add("--inspect-port", metavar="PORT", type=int, help="the same, on this port (default: 9229; 0: any)")
    add("--example", metavar="NAME", help="take everything from this example, and run in a scratch copy")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--scratch", action="store_true", help="run in a scratch copy of the project")
    place.add_argument("--in-place", action="store_true", help="with --example, run in the project itself")
    add("--save", metavar="NAME", help="record the run, with the model's replies, in examples.toml")
    add("--force", action="store_true", help="with --save, replace the example of that name")


def execute(arguments: argparse.Namespace) -> int:
    return run_and_report(selector_here().one(arguments.skill), arguments)


def run_and_report(skill: Skill, arguments: argparse.Namespace) -> int:
    requested, cwd = _requested(skill, arguments), os.getcwd()
    request, user, report = (
        requested.request,
        user_settings(),
        RunReport(cwd, is_command=skill.traits.is_skill_md),
    )
    if arguments.save is not None:
        from cskill.testing.saving import require_savable

        require_savable(request, arguments.save, user=user, replace=arguments.force)
    document: dict[str, Any] = {}
    generated = not arguments.generate or _generate(request, user, report, document)
    if arguments.prompt == "-" and not skill.traits.is_skill_md:
        request = replace(request, prompt=_standard_input())
    requested = requested._replace(request=request)
    outcome, files = asyncio.run(_run(requested, user, report, streamed=arguments.format == "text"))
    was_interrupted = outcome.error and outcome.error.phase == "cancelled"
    code = _INTERRUPTED if was_interrupted else int(not (outcome.ok and generated))
    worked_in = start_of(Snapshot(), request) if skill.traits.is_skill_md else cwd
    if arguments.format == "text":
        report.outcome(outcome)
        report.changed_files(files, worked_in)
    if requested.in_scratch:
        document["changedFiles"] = [path_shown(path, worked_in) for path in files]
    if arguments.save is not None:
        from cskill.testing.saving import save_example

        try:
            changed = files if requested.in_scratch else None
            saved = save_example(
                request, outcome, arguments.save, user=user, replace=arguments.force, files=changed
            )
            document |= {"saved": paths.relative(saved.path, cwd), "warnings": saved.warnings}
            report.say(f"Saved the example `{arguments.save}` in {document['saved']}.")
            for warning in saved.warnings:
                report.say(f"warning: {warning}", "yellow")
        except UsageError as error:
            print(f"cskill: {escaped(str(error))}", file=sys.stderr)
            code = code or 2
    if arguments.format == "json":
        print_json(outcome.to_json(cwd) | document)
    return code


async def _run(
    requested: RequestedRun, user: UserSettings, report: RunReport, *, streamed: bool
) -> ScratchRun:
    def on_event(event: Event) -> None:
        if streamed or isinstance(event, InspectorReady):
            report.event(event)

    stop = asyncio.Event()
    on_interrupt(stop.set)
    on_turn = report.turn if streamed else lambda outcome: None
    return await perform_run(requested, user=user, on_event=on_event, stop=stop, on_turn=on_turn)


def _generate(request: RunRequest, user: UserSettings, report: RunReport, document: dict[str, Any]) -> bool:
    """A failure is reported, and the code that is there still runs."""
    from cskill.cli.generate import progress_printer
    from cskill.codegen.request import GenerateRequest
    from cskill.operations.generate import generate_before_running

    skill = request.skill
    if not skill.traits.has_code:
        raise UsageError("--generate is for a Code Skill. `cskill generate` brings all of them up to date.")
    requested = GenerateRequest(skill, runtime=request.runtime, on_progress=progress_printer(skill))
    written, error = asyncio.run(generate_before_running(requested, user))
    if isinstance(error, UsageError) and find_entry(Snapshot(), skill) is None:
        raise error
    document["generation"] = {"written": written, "error": error and str(error)}
    if error:
        report.say(f"Generation failed: {error}", "yellow")
    elif written:
        report.say(f"Generated {', '.join(written)}.")
    return error is None


def _standard_input() -> str:
    return decode_as_saved(sys.stdin.buffer.read()) if sys.stdin else ""


def _requested(skill: Skill, arguments: argparse.Namespace) -> RequestedRun:
    port = arguments.inspect_port
    if port is None and arguments.inspect:
        port = 9229
    if port and not 1024 <= port <= 65535:
        raise UsageError("--inspect-port must be 0, or from 1024 to 65535.")
    if arguments.start_dir and not os.path.isdir(arguments.start_dir):
        raise UsageError(f"There is no folder {arguments.start_dir}.")
    if arguments.force and arguments.save is None:
        raise UsageError("--force goes with --save. To replace edited code, use `cskill generate --force`.")
    # A command decides which files its run is given.
    is_piped = arguments.prompt == "-" and skill.traits.is_skill_md
    options = {
        "prompt": _standard_input() if is_piped else arguments.prompt,
        "context": None if arguments.context is None else _context(arguments.context),
        "runtime": arguments.runtime,
        "engine": arguments.engine,
        "timeout": arguments.timeout,
        "attachments": [os.path.abspath(path) for path in arguments.attach] or None,
        "session": arguments.session,
        "model_name": arguments.model,
        "inspect": port,
        "start_dir": arguments.start_dir and selector_here().path_of(arguments.start_dir),
        "cwd": os.getcwd(),
    }
    return requested_run(
        skill,
        options,
        example=arguments.example,
        scratch=arguments.scratch,
        in_place=arguments.in_place,
        user=user_settings(),
        is_saved=arguments.save is not None,
    )


def _context(text: str) -> dict[str, Any]:
    example = """such as '{"tenant": "a"}'"""
    try:
        context = parse_json(text)
    except ValueError as error:
        raise UsageError(f"--context is not valid JSON: {error}. It takes an object, {example}.") from None
    if not isinstance(context, dict):
        raise UsageError(f"--context must be a JSON object, {example}.")
    return context
