"""`cskill run`: the result goes to standard output, and all else to standard error."""

import argparse
import asyncio
import json
import os
import sys
from dataclasses import replace
from typing import Any

from cskill import paths
from cskill.cli.run_options import add_engine_options, add_timeout_option, on_interrupt
from cskill.cli.run_report import RunReport
from cskill.errors import UsageError
from cskill.models.configuration import configured_model
from cskill.runtime.outcome import Event, InspectorReady, RunOutcome
from cskill.runtime.recording import require_savable, save_example
from cskill.runtime.request import RunRequest
from cskill.runtime.runner import run_skill
from cskill.settings.user import UserSettings
from cskill.skill.examples import parse_json
from cskill.skill.model import find_entry
from cskill.text import decode_as_saved, printable
from cskill.workspace.discovery import skill_named
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill run shout "hello"
cskill run skills/total - --context '{"tenant": "a"}' < order.json
cskill run summarise "the report" --attach report.txt --save "summarises a report"
cskill run chat "and then?" --session demo
cskill run shout "hello" --inspect"""
_INTERRUPTED = 130


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("skill", metavar="SKILL", help="a skill's folder or name")
    add("prompt", metavar="PROMPT", nargs="?", default="", help="the prompt; - reads standard input")
    add("--context", metavar="JSON", help="an object, whose keys are also copied onto args")
    add_engine_options(parser)
    add_timeout_option(parser)
    add("--generate", action="store_true", help="first bring src/ up to date with specs/")
    add("--format", choices=("text", "json"), default="text")
    add("--attach", metavar="FILE", action="append", default=[], help="add a file to attachments; repeatable")
    add("--session", metavar="NAME", help="keep sessionMemory between runs, under this name")
    add("--model", metavar="NAME", help="the caller's choice of model: args.model on the main runtime")
    add("--start-dir", metavar="FOLDER", help="where the agent starts (default: the folder above skills/)")
    add("--inspect", action="store_true", help="wait for a debugger to attach to Node")
    add("--inspect-port", metavar="PORT", type=int, help="the same, on this port (default: 9229; 0: any)")
    add("--save", metavar="NAME", help="record the run, with the model's replies, in examples.toml")
    add("--force", action="store_true", help="with --save, replace the example of that name")


def execute(arguments: argparse.Namespace) -> int:
    request, cwd = _request(arguments), os.getcwd()
    if arguments.save is not None:
        require_savable(request.skill, arguments.save, replace=arguments.force)
    user, report = UserSettings(), RunReport(cwd)
    document: dict[str, Any] = {}
    generated = not arguments.generate or _generate(request, user, report, document)
    if arguments.prompt == "-":
        request = replace(request, prompt=decode_as_saved(sys.stdin.buffer.read()) if sys.stdin else "")
    outcome = asyncio.run(_run(request, user, report, streamed=arguments.format == "text"))
    code = (
        _INTERRUPTED
        if outcome.error and outcome.error.phase == "cancelled"
        else int(not (outcome.ok and generated))
    )
    if arguments.format == "text":
        report.outcome(outcome)
    if arguments.save is not None:
        try:
            path, _ = save_example(request, outcome, arguments.save, replace=arguments.force)
            document["saved"] = paths.relative(path, cwd)
            report.say(f"Saved the example `{arguments.save}` in {document['saved']}.")
            if request.session is not None:
                report.say("note: An example starts with empty session memory, so it may end otherwise.")
        except UsageError as error:
            print(f"cskill: {printable(str(error))}", file=sys.stderr)
            code = code or 2
    if arguments.format == "json":
        print(json.dumps(outcome.to_json(cwd) | document))
    return code


async def _run(request: RunRequest, user: UserSettings, report: RunReport, *, streamed: bool) -> RunOutcome:
    def on_event(event: Event) -> None:
        if streamed or isinstance(event, InspectorReady):
            report.event(event)

    stop = asyncio.Event()
    on_interrupt(stop.set)
    return await run_skill(request, user=user, on_event=on_event, stop=stop)


def _generate(request: RunRequest, user: UserSettings, report: RunReport, document: dict[str, Any]) -> bool:
    """A failure is reported, and the code that is there still runs."""
    from cskill.cli.generate import progress_printer
    from cskill.generation.request import GenerateRequest
    from cskill.generation.service import generate_skill

    skill = request.skill
    wanted = GenerateRequest(skill, runtime=request.runtime, wait=True, on_progress=progress_printer(skill))
    try:
        outcome = asyncio.run(generate_skill(wanted, user=user, model=configured_model(user)))
        written, error = outcome.written, outcome.error
    except UsageError as refusal:
        if find_entry(Snapshot(), skill) is None:
            raise
        written, error = [], str(refusal)
    document["generation"] = {"written": written, "error": error}
    if error:
        report.say(f"Generation failed: {error}", "yellow")
    elif written:
        report.say(f"Generated {', '.join(written)}.")
    return error is None


def _request(arguments: argparse.Namespace) -> RunRequest:
    port = (
        arguments.inspect_port if arguments.inspect_port is not None else 9229 if arguments.inspect else None
    )
    if port and not 1024 <= port <= 65535:
        raise UsageError("--inspect-port must be 0, or from 1024 to 65535.")
    if arguments.start_dir and not os.path.isdir(arguments.start_dir):
        raise UsageError(f"There is no folder {arguments.start_dir}.")
    if arguments.force and arguments.save is None:
        raise UsageError("--force goes with --save. To replace edited code, use `cskill generate --force`.")
    return RunRequest(
        skill=skill_named(Snapshot(), arguments.skill),
        prompt=arguments.prompt,
        context={} if arguments.context is None else _context(arguments.context),
        runtime=arguments.runtime,
        engine=arguments.engine,
        timeout=arguments.timeout,
        attachments=[os.path.abspath(path) for path in arguments.attach],
        session=arguments.session,
        model_name=arguments.model,
        inspect=port,
        start_dir=arguments.start_dir and os.path.abspath(arguments.start_dir),
        cwd=os.getcwd(),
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
