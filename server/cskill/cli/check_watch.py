"""`cskill check --watch`."""

import argparse
import sys
from typing import NoReturn

from cskill.check.checker import Checker
from cskill.check.report import Report
from cskill.check.selection import select_skills
from cskill.cli.check_reports import print_report
from cskill.errors import UsageError
from cskill.settings.user import UserSettings
from cskill.text import printable
from cskill.workspace.watched import WatchedSnapshot


def watch(arguments: argparse.Namespace, user: UserSettings) -> NoReturn:
    with WatchedSnapshot() as snapshot, Checker(snapshot, user, arguments.runtime) as checker:
        shown: Report | str = ""
        while True:
            latest: Report | str
            try:
                skills, notes = snapshot.memo("selection", lambda: select_skills(snapshot, arguments.paths))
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
