"""`cskill migrate`."""

import argparse
import os
import sys

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import count
from cskill.check.report import Fixed
from cskill.cli.check_text import print_fixed
from cskill.cli.terminal import Paint, escaped_line, print_json, print_notes, print_patch
from cskill.cli.wording import user_settings
from cskill.operations.check import CheckRequest
from cskill.operations.migrate import MIGRATION_TARGETS, Migration, migrate, undo_migration

EXAMPLES = """\
cskill migrate --to main --diff
cskill migrate apps/support --to main
cskill migrate --undo"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", help="a skill, or a folder of skills (default: .)")
    add("--to", choices=MIGRATION_TARGETS, help="the version of the library to bring them up to")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--diff", action="store_true", help="print the changes as a patch, and write nothing")
    mode.add_argument("--undo", action="store_true", help="take back the latest migration here")
    add("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    if not (arguments.to or arguments.undo):
        raise UsageError(f"Say which version to go to, as in `cskill migrate --to {MIGRATION_TARGETS[-1]}`.")
    user, cwd = user_settings(), os.getcwd()
    request = CheckRequest(arguments=arguments.paths or [os.curdir], cwd=cwd, runtime=arguments.to)
    done = (
        undo_migration(request, user) if arguments.undo else migrate(request, user, write=not arguments.diff)
    )
    print_notes(done.notes)
    if arguments.format == "json":
        print_json(done.to_json(cwd))
    elif arguments.undo:
        print(f"Restored {count(len(done.changed), 'file')}.")
    else:
        _print(done, cwd)
    return 0


def _print(done: Migration, cwd: str) -> None:
    stream = sys.stdout if done.patch is None else sys.stderr
    if done.applied:
        print_fixed(Fixed(done.applied, done.patch), stream)
    if done.patch:
        print_patch(done.patch)
    for path, line, message in done.manual:
        place = escaped_line(f"{paths.relative(path, cwd)}:{line + 1}")
        print(f"{place}: {Paint(stream)('by hand', 'yellow')}: {escaped_line(message)}", file=stream)
    verb = "Changed" if done.patch is None else "Would change"
    changed = f"{verb} {count(len(done.changed), 'file')}" if done.changed else "Nothing to change"
    undo = " `cskill migrate --undo` takes it back." if done.changed and done.patch is None else ""
    gap = "\n" if done.manual else ""
    print(f"{gap}{changed}; {count(len(done.manual), 'place')} to see to by hand.{undo}", file=stream)
