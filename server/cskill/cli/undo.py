"""`cskill undo`."""

import argparse
import os
import sys

from cskill.base import paths
from cskill.base.text import count
from cskill.changes.consent import Consent
from cskill.changes.transaction import open_history
from cskill.changes.undo import View
from cskill.cli.selection import selector_here
from cskill.cli.terminal import escaped_line, print_json, print_notes, print_patch
from cskill.cli.wording import user_settings
from cskill.operations.undo import (
    NOTHING_TO_UNDO,
    PastChange,
    past_changes,
    places_of,
    preview_undo,
    removed_among,
    undo_latest,
)

EXAMPLES = """\
cskill undo           the latest change here; again for the one before
cskill undo shout     the latest change to this skill
cskill undo --list
cskill undo --diff"""

_MOST_FILES_LISTED = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skills", nargs="*", metavar="SKILL", help="a folder or a name (default: all here)")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--list", action="store_true", help="show what can be undone, the latest first")
    modes.add_argument("--diff", action="store_true", help="print the undo as a patch, and write nothing")
    parser.add_argument(
        "--force", action="store_true", help="replace later edits too, and keep copies of them"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    user, cwd = user_settings(), os.getcwd()
    history = open_history(user.state_folder)
    view = View(places_of(selector_here(), arguments.skills, history))
    if arguments.list:
        _print_list(past_changes(view, history), cwd, as_json=arguments.format == "json")
        return 0
    done = (
        preview_undo(view, cwd, user)
        if arguments.diff
        else undo_latest(view, cwd, user, Consent(arguments.force))
    )
    print_notes(done.notes)
    if arguments.format == "json":
        print_json(done.to_json(cwd))
    elif done.error:
        print(f"cskill: {escaped_line(done.error)}", file=sys.stderr)
    elif done.patch is not None:
        print_patch(done.patch)
        print(f"Would undo `{done.command}`.", file=sys.stderr)
    else:
        removed = set(removed_among(done.restored, cwd))
        for path in done.restored:
            print("Removed" if path in removed else "Restored", escaped_line(paths.relative(path, cwd)))
        print(f"Undid `{done.command}`.")
    return int(done.error is not None)


def _print_list(changes: list[PastChange], cwd: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "changes": [change.to_json(cwd) for change in changes]})
        return
    width = max((len(change.command) for change in changes), default=0)
    for command, time, files in changes:
        names = ", ".join(paths.relative(path, cwd) for path in files[:_MOST_FILES_LISTED])
        more = len(files) - _MOST_FILES_LISTED
        rest = f" and {count(more, 'more file')}" if more > 0 else ""
        print(
            f"{time:%Y-%m-%d %H:%M:%S}  {command:{width}}  {escaped_line(names) or 'only the record'}{rest}"
        )
    if not changes:
        print(NOTHING_TO_UNDO)
