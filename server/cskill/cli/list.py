"""`cskill list`."""

import argparse
import os
import sys

from cskill.base import paths
from cskill.cli.check_options import add_check_options, check_request
from cskill.cli.terminal import Paint, escaped_line, print_json, print_notes
from cskill.cli.wording import user_settings
from cskill.operations.list import list_skills

EXAMPLES = """\
cskill list
cskill list apps/support --format json"""

_COLOURS = {
    "ready": "green",
    "broken": "red",
    "stale": "yellow",
    "not-generated": "yellow",
    "needs-install": "yellow",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    listing, cwd = list_skills(check_request(arguments), user_settings()), os.getcwd()
    print_notes(listing.notes)
    if arguments.format == "json":
        print_json(listing.to_json(cwd))
    elif not listing.states:
        print("No skills found. `cskill new NAME` makes one.")
    else:
        paint = Paint(sys.stdout)
        width = max(len(escaped_line(skill.name)) for skill in listing.states)
        for skill, state in listing.states.items():
            path = escaped_line(paths.relative(skill.folder, cwd))
            label = paint(f"{state:13}", _COLOURS[state])
            print(f"{escaped_line(skill.name):{width}}  {skill.kind:8}  {label}  {path}")
    return 0
