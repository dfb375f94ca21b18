"""`cskill check`."""

import argparse
import gc

from cskill.base.errors import UsageError
from cskill.changes import may_have_unfinished
from cskill.check.report import Fixed
from cskill.cli.check_options import add_check_options, check_request
from cskill.cli.check_reports import FORMATS, print_report
from cskill.cli.wording import user_settings
from cskill.files.snapshot import Snapshot
from cskill.operations.check import CheckRequest, check
from cskill.settings.user import UserSettings

EXAMPLES = """\
cskill check                           every skill below this folder
cskill check skills/shout --watch
cskill check --fix                     apply the safe fixes
cskill check --diff --unsafe-fixes     preview all fixes
cskill check --strict --format github"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_options(parser)
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff: the others too")
    parser.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    parser.add_argument("--watch", action="store_true", help="check again whenever a file changes")


def execute(arguments: argparse.Namespace) -> int:
    request, user = check_request(arguments), user_settings()
    if arguments.watch:
        if arguments.fix or arguments.diff:
            raise UsageError("--watch cannot be combined with --fix or --diff.")
        from cskill.cli.check_watch import watch

        watch(request, user, arguments.format)
    fixed = Fixed()
    if arguments.fix or arguments.diff:
        from cskill.operations.fix import fix

        request, fixed = fix(request, user, unsafe=arguments.unsafe_fixes, write=not arguments.diff)
    gc.disable()  # Collecting would only slow down a process that is about to end.
    report = check(request, user)
    report.notes.extend(fixed.notes)
    if may_have_unfinished(user.state_folder):
        report.notes.extend(_notes_on_unfinished(request, user))
    print_report(arguments.format, report, Snapshot(), fixed)
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))


def _notes_on_unfinished(request: CheckRequest, user: UserSettings) -> list[str]:
    from cskill.changes.history import History
    from cskill.changes.transaction import unfinished_commands
    from cskill.cli.selection import selector_here
    from cskill.operations.undo import places_of

    try:
        places = places_of(selector_here(), request.arguments, History(user.state_folder))
        commands = unfinished_commands(user.state_folder, places)
    except UsageError as error:
        return [str(error)]  # A damaged journal says nothing about the skills.
    return [
        f"`cskill {command}` was interrupted here, and its write is unfinished. `cskill undo` rolls it back."
        for command in commands
    ]
