"""`cskill doctor`: what a run would use, and why. It runs no skill and contacts no model."""

import argparse
import sys

from cskill.cli.run_options import add_engine_options
from cskill.cli.selection import selector_here
from cskill.cli.terminal import Paint, escaped, print_json
from cskill.cli.wording import user_settings
from cskill.operations.doctor import Fact, doctor_json, gather_facts

EXAMPLES = """\
cskill doctor
cskill doctor shout --format json"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "skill", metavar="SKILL", nargs="?", help="a skill's folder or name (default: all here)"
    )
    add_engine_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    facts = gather_facts(
        selector_here(), arguments.skill, user_settings(), arguments.runtime, arguments.engine
    )
    if arguments.format == "json":
        print_json(doctor_json(facts))
    else:
        _print(facts)
    return 0 if all(fact.ok for fact in facts) else 1


def _print(facts: list[Fact]) -> None:
    paint, width = Paint(sys.stdout), max(len(fact.name) for fact in facts)
    for name, value, origin, ok in facts:
        problem = "" if ok else paint("problem: ", "red")
        source = paint(f"  [{escaped(origin)}]", "dim") if origin else ""
        print(f"{paint(name.ljust(width), 'bold')}  {problem}{escaped(value)}{source}")
