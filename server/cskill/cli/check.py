"""`cskill check`."""

import argparse
import gc

from cskill.check.once import check_paths
from cskill.cli.check_options import add_check_options
from cskill.cli.check_reports import FORMATS, print_report
from cskill.errors import UsageError
from cskill.settings.user import UserSettings
from cskill.workspace.snapshot import Snapshot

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
    user = UserSettings()
    if arguments.watch:
        if arguments.fix or arguments.diff:
            raise UsageError("--watch cannot be combined with --fix or --diff.")
        from cskill.cli.check_watch import watch

        watch(arguments, user)
    patch, fixed = None, 0
    if arguments.fix or arguments.diff:
        from cskill.cli.check_fix import fix

        patch, fixed = fix(arguments, user)
    gc.disable()  # Collecting would only slow down a process that is about to end.
    report = check_paths(arguments.paths, user, arguments.runtime, cached=not arguments.no_cache)
    print_report(arguments.format, report, Snapshot(), patch=patch, fixed=fixed)
    gc.freeze()
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))
