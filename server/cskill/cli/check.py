"""`cskill check`."""

import argparse
import gc
import os
import sys

from cskill import paths
from cskill.check.batch import Report, check_once
from cskill.check.checker import Checker
from cskill.cli.check_reports import FORMATS, print_report
from cskill.cli.selection import add_selection, select_skills
from cskill.errors import UsageError
from cskill.settings.user import UserSettings
from cskill.text import printable
from cskill.workspace.discovery import owner_of
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill check                           every skill below this folder
cskill check skills/shout --watch
cskill check --fix                     apply the safe fixes
cskill check --diff --unsafe-fixes     preview all fixes
cskill check --strict --format github"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff: the others too")
    parser.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    parser.add_argument("--watch", action="store_true", help="check again whenever a file changes")


def execute(arguments: argparse.Namespace) -> int:
    user = UserSettings()
    if arguments.watch:
        if arguments.fix or arguments.diff:
            raise UsageError("--watch cannot be combined with --fix or --diff.")
        _watch(arguments, user)
    patch, fixed = _fix(arguments, user) if arguments.fix or arguments.diff else (None, 0)
    gc.disable()  # It would only slow down a process that is about to end.
    with Checker(Snapshot(), user, arguments.runtime) as checker:
        skills, notes = select_skills(checker.snapshot, arguments.paths, user)
        report = check_once(checker, skills, user, None if arguments.no_cache else arguments.paths)
    report.notes.extend(notes)
    print_report(arguments.format, report, checker.snapshot, patch=patch, fixed=fixed)
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))


def _fix(arguments: argparse.Namespace, user: UserSettings) -> tuple[str | None, int]:
    """The patch, if that is what was asked for, and the number of fixes."""
    from cskill.check.fixes import settle
    from cskill.patches import text_diff

    with Checker(Snapshot(), user, arguments.runtime) as checker:
        snapshot = checker.snapshot
        # A file that was asked for may be the very one that moves.
        owners = (
            snapshot.is_file(path) and owner_of(snapshot, path)
            for path in map(os.path.abspath, arguments.paths)
        )
        arguments.paths = [
            owner.folder if owner else path for owner, path in zip(owners, arguments.paths, strict=True)
        ]
        changes = settle(
            checker,
            lambda: select_skills(snapshot, arguments.paths, user)[0],
            unsafe=arguments.unsafe_fixes,
        )
    if not arguments.diff:
        changes.write()
        return None, changes.count
    diffs = []
    for source, target, before, after in changes.files.values():
        old_name, name = (paths.relative(path, os.getcwd()) for path in (source, target))
        old, new = (data.decode("utf-8", "replace") for data in (before, after))
        diffs.append(text_diff(old, new, name, old_name if source != target else None))
    return "".join(diffs), changes.count


def _watch(arguments: argparse.Namespace, user: UserSettings) -> None:
    from cskill.workspace.watched import WatchedSnapshot

    with WatchedSnapshot() as snapshot, Checker(snapshot, user, arguments.runtime) as checker:
        shown: Report | str = ""
        while True:
            latest: Report | str
            try:
                skills, notes = snapshot.memo(
                    "selection", lambda: select_skills(snapshot, arguments.paths, user)
                )
                latest = Report(skills, checker.check(skills), [*checker.notes, *notes])
            except UsageError as error:
                if shown == "":
                    raise
                latest = str(error)
            if latest != shown:
                if sys.stdout.isatty():
                    print("\x1b[2J\x1b[H", end="", flush=True)
                if isinstance(latest, str):
                    print(f"cskill: {printable(latest)}", file=sys.stderr)
                else:
                    print_report(arguments.format, latest, snapshot)
                sys.stdout.flush()
                print("Watching for changes. Ctrl+C stops.", file=sys.stderr, flush=True)
            shown = latest
            snapshot.wait_for_changes()
