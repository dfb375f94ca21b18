"""`cskill migrate`."""

import argparse
import asyncio
import os
import sys
from typing import TextIO

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import count, first_of
from cskill.check.report import Fixed
from cskill.cli.check_text import print_fixed
from cskill.cli.terminal import Paint, escaped_line, print_json, print_notes, print_patch, show_progress
from cskill.cli.wording import user_settings
from cskill.migration.steps import ManualStep, by_cause
from cskill.operations.check import CheckRequest
from cskill.operations.migrate import MIGRATION_TARGETS, MigrateOptions, Migration, migrate, undo_migration

EXAMPLES = """\
cskill migrate --to main --diff
cskill migrate apps/support --to main
cskill migrate --undo"""
_SHOWN_LINES = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", help="a skill, or a folder of skills (default: .)")
    add("--to", choices=MIGRATION_TARGETS, help="the version of the library to bring them up to")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--diff", action="store_true", help="print the changes as a patch, and write nothing")
    mode.add_argument("--undo", action="store_true", help="take back the latest migration here")
    add("--no-examples", action="store_true", help="do not compare the examples, which run the skills' code")
    add("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    if not (arguments.to or arguments.undo):
        raise UsageError(f"Say which version to go to, as in `cskill migrate --to {MIGRATION_TARGETS[-1]}`.")
    user, cwd = user_settings(), os.getcwd()
    request = CheckRequest(arguments=arguments.paths or [os.curdir], cwd=cwd, runtime=arguments.to)
    if arguments.undo:
        done = undo_migration(request, user)
    else:
        options = MigrateOptions(not arguments.diff, not arguments.no_examples, on_progress=_show_progress)
        done = asyncio.run(migrate(request, user, options))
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
    groups = by_cause(done.manual)
    for group in groups:
        _print_cause(group, cwd, stream)
    verb = "Changed" if done.patch is None else "Would change"
    changed = f"{verb} {count(len(done.changed), 'file')}" if done.changed else "Nothing to change"
    causes = f", with {count(len(groups), 'cause')}" if len(groups) < len(done.manual) else ""
    undo = " `cskill migrate --undo` takes it back." if done.changed and done.patch is None else ""
    lines = [""] * bool(groups) + [*map(escaped_line, done.proof.summary() if done.proof else ())]
    ending = f"{changed}; {count(len(done.manual), 'place')} to see to by hand{causes}.{undo}"
    print(*lines, ending, sep="\n", file=stream)


def _print_cause(steps: list[ManualStep], cwd: str, stream: TextIO) -> None:
    """The message once, and a line for each file."""
    label, by_file = Paint(stream)("by hand", "yellow"), dict[str, dict[str, None]]()
    for path, line, *_ in steps:
        by_file.setdefault(escaped_line(paths.relative(path, cwd)), {})[str(line + 1)] = None
    for number, (path, (first, *others)) in enumerate(by_file.items()):
        place = f"{path}:{first}" + f" (and {first_of(others, _SHOWN_LINES)})" * bool(others)
        message = escaped_line(steps[0].message)
        print(f"  {place}: {label}: the same" if number else f"{place}: {label}: {message}", file=stream)


def _show_progress(done: int, total: int) -> None:
    show_progress(f"Comparing the examples: {done} of {total} runs" if done < total else "")
