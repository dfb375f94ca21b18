"""`cskill test`."""

import argparse
import asyncio
import json
import os
import sys
import textwrap
from functools import partial

from cskill import paths
from cskill.cli.junit import junit_report
from cskill.cli.run_options import add_engine_options, add_timeout_option
from cskill.cli.terminal import Paint, count
from cskill.errors import UsageError
from cskill.runtime.testing import ExampleResult, SkillResults, results_json, run_examples
from cskill.settings.user import UserSettings
from cskill.skill.examples import read_examples
from cskill.skill.model import Skill
from cskill.text import did_you_mean, printable
from cskill.workspace.discovery import skill_named, skills_for_paths
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill test
cskill test shout --example shouts
cskill test --engine builtin --runtime main
cskill test --format junit > report.xml"""
_SHOWN_LINES = 200


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("skills", metavar="SKILL", nargs="*", help="a skill's name, or a folder of skills (default: .)")
    add("--example", metavar="NAME", action="append", help="run only examples of this name; repeatable")
    add_engine_options(parser)
    add_timeout_option(parser)
    add("--format", choices=("text", "json", "junit"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    snapshot, cwd = Snapshot(), os.getcwd()
    chosen = _chosen_examples(snapshot, _skills(snapshot, arguments.skills or ["."]), arguments.example)
    skills = asyncio.run(_run(chosen, arguments))
    if arguments.format == "json":
        print(json.dumps(results_json(skills, cwd)))
    elif arguments.format == "junit":
        print(junit_report(skills, cwd))
    else:
        _print_summary(skills, cwd)
    return 0 if all(skill.ok for skill in skills) else 1


def _skills(snapshot: Snapshot, arguments: list[str]) -> list[Skill]:
    found: list[Skill] = []
    for argument in arguments:
        under = skills_for_paths(snapshot, [argument]) if os.path.isdir(argument) else []
        found += under if under or argument == "." else [skill_named(snapshot, argument)]
    return [skill for skill in dict.fromkeys(found) if skill.is_code]


def _chosen_examples(
    snapshot: Snapshot, skills: list[Skill], wanted: list[str] | None
) -> dict[Skill, list[str]]:
    """The skills that have something to run or to report, each with the names of its examples."""
    chosen, known = {}, []
    for skill in skills:
        found = read_examples(snapshot, skill)
        known += [example.name for example in found.examples]
        names = [example.name for example in found.examples if not wanted or example.name in wanted]
        if names or (found.problems and not wanted):
            chosen[skill] = names
    for name in wanted or ():
        if name not in known:
            raise UsageError(
                f"There is no example called `{name}`, or it is malformed.{did_you_mean(name, known)}"
            )
    return chosen


async def _run(chosen: dict[Skill, list[str]], arguments: argparse.Namespace) -> list[SkillResults]:
    return [
        await run_examples(
            skill,
            user=UserSettings(),
            names=names,
            runtime=arguments.runtime,
            engine=arguments.engine,
            timeout=arguments.timeout,
            on_result=partial(_print_result, skill) if arguments.format == "text" else None,
        )
        for skill, names in chosen.items()
    ]


def _print_result(skill: Skill, result: ExampleResult) -> None:
    paint, outcome = Paint(sys.stdout), result.outcome
    verdict = paint("ok  ", "green") if result.ok else paint("FAIL", "red")
    title = printable(f"{skill.name}: {result.example.name}")
    print(f"{verdict} {title} {paint(f'({outcome.duration_ms} ms)', 'dim')}", flush=True)
    details = [f"note: {note}" for note in outcome.notes]
    if not result.ok:
        printed = (("stdout", outcome.stdout), ("stderr", outcome.stderr))
        streams = [f"{name}:\n{textwrap.indent(text.rstrip(), '  ')}" for name, text in printed if text]
        details = [result.explanation(os.getcwd()), *streams, *details]
    for detail in details:
        lines = printable(detail).split("\n")
        for line in lines[:_SHOWN_LINES]:
            colour = {"-": "red", "+": "green"}.get(line[:1])
            print(f"     {paint(line, colour) if colour else line}")
        if len(lines) > _SHOWN_LINES:
            print(f"     … and {count(len(lines) - _SHOWN_LINES, 'more line')}; --format json has them.")


def _print_summary(skills: list[SkillResults], cwd: str) -> None:
    paint = Paint(sys.stdout)
    problems = [(skill.path, problem) for skill in skills for problem in skill.problems]
    for path, (message, span) in problems:
        place = f"{paths.relative(path, cwd)}:{span.line + 1}:{span.column + 1}"
        print(f"{paint('FAIL', 'red')} {printable(f'{place}: {message}')}")
    if not skills:
        print("No examples found. `cskill run SKILL PROMPT --save NAME` records one in examples.toml.")
        return
    totals = results_json(skills, cwd)
    malformed = f", {count(len(problems), 'problem')} in examples.toml" if problems else ""
    print(f"\n{totals['passed']} passed, {totals['failed']} failed{malformed}.")
