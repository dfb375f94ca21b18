"""`cskill check`."""

import argparse
import gc
import os

from cskill.base.errors import UsageError
from cskill.check.report import Fixed
from cskill.cli.check_options import add_check_options, check_request
from cskill.cli.check_reports import FORMATS, print_report
from cskill.cli.wording import user_settings
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.files.writing import EDITS_FOLDER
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
        from cskill.operations.fix import fix, with_stable_arguments

        request = with_stable_arguments(request, user)
        fixed = fix(request, user, unsafe=arguments.unsafe_fixes, write=not arguments.diff)
    gc.disable()  # Collecting would only slow down a process that is about to end.
    report = check(request, user)
    report.notes.extend(fixed.notes)
    if _fix_was_interrupted(request, user):
        report.notes.append(
            "A fix was interrupted here. `cskill check --fix` rolls it back and starts again."
        )
    print_report(arguments.format, report, Snapshot(), fixed)
    gc.freeze()
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))


def _fix_was_interrupted(request: CheckRequest, user: UserSettings) -> bool:
    # There is nearly never a journal, and reading one takes modules that a cached check does not need.
    if not disk.listing(os.path.join(user.state_folder, EDITS_FOLDER)):
        return False
    from cskill.operations.fix import was_interrupted

    return was_interrupted(request, user)
