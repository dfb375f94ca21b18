"""`cskill check --watch`."""

import sys
from typing import NoReturn

from cskill.base.errors import UsageError
from cskill.check.checker import Checker
from cskill.check.report import Fixed, Report
from cskill.cli.check_reports import print_report
from cskill.cli.terminal import escaped
from cskill.files.watching.watched import WatchedSnapshot
from cskill.operations.check import CheckRequest, skills_to_check
from cskill.settings.user import UserSettings


def watch(request: CheckRequest, user: UserSettings, form: str) -> NoReturn:
    with WatchedSnapshot() as snapshot, Checker(snapshot, user, request.runtime) as checker:
        shown: Report | str = ""
        while True:
            latest: Report | str
            try:
                skills, notes = snapshot.memo("selection", lambda: skills_to_check(snapshot, request, user))
                latest = Report(skills, checker.check(skills), [*checker.notes, *notes])
            except UsageError as error:
                if shown == "":
                    raise
                latest = str(error)
            if latest != shown:
                if sys.stdout.isatty():
                    print("\x1b[2J\x1b[H", end="", flush=True)
                if isinstance(latest, str):
                    print(f"cskill: {escaped(latest)}", file=sys.stderr)
                else:
                    print_report(form, latest, snapshot, Fixed())
                sys.stdout.flush()
                print("Watching for changes. Ctrl+C stops.", file=sys.stderr, flush=True)
            shown = latest
            snapshot.wait_for_changes()
