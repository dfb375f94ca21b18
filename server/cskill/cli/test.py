"""`cskill test`."""

import argparse
import asyncio
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import first_of
from cskill.cli.output import require_report_file, write_report
from cskill.cli.run_options import add_engine_options, add_timeout_option
from cskill.cli.selection import selector_here
from cskill.cli.terminal import escaped, escaped_line, print_json
from cskill.cli.test_report import TestPrinter
from cskill.cli.wording import user_settings
from cskill.operations.test import Selection, TestReport, build_report, choose_examples, require_live_model
from cskill.testing.coverage import lcov
from cskill.testing.results import SkillResults
from cskill.testing.suite import Chosen, Listeners, Suite, SuiteOptions

EXAMPLES = """\
cskill test
cskill test shout --example shouts
cskill test --watch
cskill test --coverage --lcov lcov.info
cskill test support-desk --live --repeat 10
cskill test --format junit --output report.xml"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("skills", metavar="SKILL", nargs="*", help="a skill's name, or a folder of skills (default: .)")
    add("--example", metavar="NAME", action="append", help="run only examples of this name; repeatable")
    add_engine_options(parser)
    add_timeout_option(parser)
    add(
        "--jobs", "-j", metavar="N", type=_positive, help="run this many at once (default: one for each core)"
    )
    add("--watch", action="store_true", help="after each edit, run again what it can affect")
    add("--update", action="store_true", help="rewrite the expectations that fail, and show the diff")
    add("--coverage", action="store_true", help="show which lines ran")
    add("--lcov", metavar="FILE", help="write the coverage to this file")
    add("--live", action="store_true", help="ask the real model in place of the scripted replies")
    add(
        "--repeat", metavar="N", type=_positive, default=1, help="run each example N times, for its pass rate"
    )
    add("--in-place", action="store_true", help="run in the project itself, not in a scratch copy")
    add("--keep", action="store_true", help="keep the scratch copy of each example that fails")
    add("--require-examples", action="store_true", help="fail if a skill has no examples")
    add("--format", choices=("text", "json", "junit"), default="text")


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 10_000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 10000")
    return int(text)


def execute(arguments: argparse.Namespace) -> int:
    _refuse_conflicts(arguments)
    if arguments.watch:
        _watch(arguments)
    selection = choose_examples(selector_here(), arguments.skills, arguments.example)
    return int(not _round(arguments, selection, selection.chosen).ok)


def _refuse_conflicts(arguments: argparse.Namespace) -> None:
    if arguments.update and (arguments.live or arguments.repeat > 1):
        raise UsageError(
            "--update takes one scripted run of each example, so it goes with neither --live nor --repeat."
        )
    if arguments.in_place and (arguments.keep or arguments.watch):
        raise UsageError(
            f"--{'keep' if arguments.keep else 'watch'} needs scratch copies, and --in-place makes none."
        )
    if arguments.lcov:
        require_report_file("--lcov", arguments.lcov)


def _round(
    arguments: argparse.Namespace,
    selection: Selection,
    due: Chosen,
    with_earlier: Callable[[list[SkillResults]], list[SkillResults]] = lambda ran: ran,
) -> TestReport:
    user, cwd = user_settings(), os.getcwd()
    printer = TestPrinter(cwd, shows_results=arguments.format == "text")
    options = SuiteOptions(
        runtime=arguments.runtime,
        engine=arguments.engine,
        timeout=arguments.timeout,
        jobs=arguments.jobs,
        in_place=arguments.in_place,
        keeps_failed=arguments.keep,
        is_live=arguments.live,
        repeat=arguments.repeat,
        measures_coverage=bool(arguments.coverage or arguments.lcov),
        tracks_reads=arguments.watch,
    )
    suite = Suite(due, options, user)
    if arguments.live and suite.run_count:
        require_live_model(selection, user)
        printer.announce_live(suite.run_count, arguments.repeat)
    try:
        ran = asyncio.run(suite.run(Listeners(on_result=printer.result, on_progress=printer.progress)))
    finally:
        printer.end_progress()
    report = build_report(
        with_earlier(ran),
        selection.without_examples,
        user,
        cwd,
        updates=arguments.update,
        measures_coverage=options.measures_coverage,
        requires_examples=arguments.require_examples,
    )
    if arguments.format == "json":
        print_json(report.to_json(cwd))
    elif arguments.format == "junit":
        from cskill.cli.junit import junit_report

        print(junit_report(report.skills, cwd, report.without_examples if report.requires_examples else ()))
    else:
        printer.summary(report)
    if arguments.lcov:
        write_report(arguments.lcov, os.fsencode(lcov(report.coverage or (), cwd)))
    return report


def _watch(arguments: argparse.Namespace) -> NoReturn:
    from cskill.operations.test_watch import TestWatch

    cwd, changed = os.getcwd(), list[str]()
    with TestWatch([arguments.lcov] if arguments.lcov else [], user_settings()) as watch:
        while True:
            try:
                selection = choose_examples(selector_here(), arguments.skills, arguments.example)
                due = watch.begin_round(selection, cwd)
                if (
                    not changed
                    or any(due.values())
                    or any(it.lower().endswith(contract.EXAMPLES) for it in changed)
                ):
                    _round(arguments, selection, due, watch.with_earlier)
                else:
                    print("No example is affected.", file=sys.stderr)
            except UsageError as error:
                if not changed:
                    raise
                print(f"cskill: {escaped(str(error))}", file=sys.stderr)
            sys.stdout.flush()
            print("Watching for changes. Ctrl+C stops.", file=sys.stderr, flush=True)
            changed = [paths.relative(path, cwd) for path in watch.wait()]
            print(f"\nChanged: {escaped_line(first_of(changed, 3))}", file=sys.stderr, flush=True)
