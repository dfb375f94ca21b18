"""`cskill list`."""

import argparse
import json
import os
import sys

from cskill import paths
from cskill.check.once import check_paths
from cskill.check.state import skill_state
from cskill.cli.check_options import add_check_options
from cskill.cli.check_reports import skill_json
from cskill.cli.terminal import Paint
from cskill.diagnostics import Diagnostic
from cskill.settings.user import UserSettings
from cskill.text import one_line, printable
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill list
cskill list apps/support --format json"""

_COLOURS = {"ready": "green", "broken": "red", "stale": "yellow", "not-generated": "yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    user, snapshot, cwd = UserSettings(), Snapshot(), os.getcwd()
    report = check_paths(arguments.paths, user, arguments.runtime, cached=not arguments.no_cache)
    skills = report.skills
    for note in report.notes:
        print(f"note: {printable(note)}", file=sys.stderr)
    by_folder: dict[str, list[Diagnostic]] = {}
    for found in report.diagnostics:
        by_folder.setdefault(found.skill, []).append(found)
    states = {skill: skill_state(snapshot, skill, by_folder.get(skill.folder, ())) for skill in skills}
    if arguments.format == "json":
        print(
            json.dumps({"skills": [{**skill_json(skill, cwd), "state": states[skill]} for skill in skills]})
        )
    elif not skills:
        print("No skills found. `cskill new NAME` makes one.")
    else:
        paint = Paint(sys.stdout)
        width = max(len(one_line(skill.name)) for skill in skills)
        for skill, state in states.items():
            path = one_line(paths.relative(skill.folder, cwd))
            label = paint(f"{state:13}", _COLOURS[state])
            print(f"{one_line(skill.name):{width}}  {skill.kind:8}  {label}  {path}")
    return 0
