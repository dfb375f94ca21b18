"""A test, as a terminal shows it."""

import sys
import textwrap

from cskill.base import paths
from cskill.base.text import count, first_of, line_range
from cskill.cli.terminal import Paint, escaped, escaped_line, show_progress
from cskill.operations.test import TestReport
from cskill.skills.model import Skill
from cskill.testing.coverage import FileCoverage
from cskill.testing.results import ExampleResult

_SHOWN_LINES = 200
_SHOWN_NAMES = 20


class TestPrinter:
    def __init__(self, cwd: str, *, shows_results: bool) -> None:
        self._cwd = cwd
        self._shows_results = shows_results
        self._paint = Paint(sys.stdout)
        self._notes: set[tuple[Skill, str]] = set()

    def announce_live(self, runs: int, repeat: int) -> None:
        each = f" ({count(runs // repeat, 'example')}, {repeat} times each)" if repeat > 1 else ""
        print(
            f"This makes {count(runs, 'run')}{each} with the real model. Ctrl+C stops.",
            file=sys.stderr,
            flush=True,
        )

    def progress(self, done: int, total: int) -> None:
        show_progress(f"{done} of {total} done")

    def end_progress(self) -> None:
        show_progress("")

    def result(self, skill: Skill, result: ExampleResult) -> None:
        if not self._shows_results:
            return
        self.end_progress()
        paint, outcome = self._paint, result.outcome if result.ok else result.shown
        verdict = paint("ok  ", "green") if result.ok else paint("FAIL", "red")
        title = escaped_line(f"{skill.name}: {result.example.name}")
        rate = f"{result.passes}/{result.runs} passed, {result.passes / result.runs:.0%}"
        figure = rate if result.runs > 1 else f"{outcome.duration_ms} ms"
        print(f"{verdict} {title} {paint(f'({figure})', 'dim')}")
        notes = [note for note in outcome.notes if not result.ok or (skill, note) not in self._notes]
        self._notes.update((skill, note) for note in notes)
        details = [f"note: {note}" for note in notes]
        if not result.ok:
            printed = (("stdout", outcome.stdout), ("stderr", outcome.stderr))
            streams = [f"{name}:\n{textwrap.indent(text.rstrip(), '  ')}" for name, text in printed if text]
            kept = [f"Its scratch copy is kept in {result.kept}"] if result.kept else []
            details = [result.explanation(self._cwd), *streams, *details, *kept]
        for detail in details:
            lines = escaped(detail).split("\n")
            self._print_lines(lines[:_SHOWN_LINES], "     ")
            if len(lines) > _SHOWN_LINES:
                print(f"     … and {count(len(lines) - _SHOWN_LINES, 'more line')}; --format json has them.")
        sys.stdout.flush()

    def summary(self, report: TestReport) -> None:
        problems = [(skill.path, problem) for skill in report.skills for problem in skill.problems]
        for path, (message, span) in problems:
            place = f"{paths.relative(path, self._cwd)}:{span.line + 1}:{span.column + 1}"
            print(f"{self._paint('FAIL', 'red')} {escaped_line(f'{place}: {message}')}")
        for update in report.updates or ():
            self._print_lines(["", *escaped(update.diff).split("\n")] if update.diff else [], "")
            self._print_lines([f"note: {escaped_line(remark)}" for remark in update.remarks], "")
        if report.coverage is not None:
            self._coverage(report.coverage)
        if report.without_examples:
            names = escaped_line(first_of([skill.name for skill in report.without_examples], _SHOWN_NAMES))
            label = f"{self._paint('FAIL', 'red')} " if report.requires_examples else ""
            print(f"\n{label}Without examples: {names}.")
            if any(skill.traits.has_code or skill.traits.is_skill_md for skill in report.without_examples):
                print("`cskill draft` writes a skill's first examples, with no model.")
        if not report.skills:
            print("No examples found. `cskill run SKILL PROMPT --save NAME` records one in examples.toml.")
            return
        failed = sum(len(skill.failures) for skill in report.skills)
        updated = sum(len(update.names) for update in report.updates or ())
        passed = sum(len(skill.results) for skill in report.skills) - failed - updated
        parts = [f"{passed} passed", f"{failed} failed", *([f"{updated} updated"] if updated else [])]
        parts += [f"{count(len(problems), 'problem')} in examples.toml"] if problems else []
        print(f"\n{', '.join(parts)}.")

    def _coverage(self, files: list[FileCoverage]) -> None:
        rows = [
            (escaped_line(paths.relative(file.path, self._cwd)), file.covered, len(file.counts), file.gaps)
            for file in files
        ]
        rows.append(("Total", sum(row[1] for row in rows), sum(row[2] for row in rows), []))
        width = max(len(row[0]) for row in rows)
        print(f"\n{'File':{width}}  {'Lines':>11}  Cover  Not run")
        for name, covered, total, gaps in rows:
            missed = first_of([line_range(*gap) for gap in gaps], 8)
            print(
                f"{name:{width}}  {f'{covered}/{total}':>11}  {100 * covered // max(total, 1):4}% "
                f" {missed}".rstrip()
            )

    def _print_lines(self, lines: list[str], indent: str) -> None:
        for line in lines:
            colour = {"-": "red", "+": "green"}.get(line[:1])
            print(f"{indent}{self._paint(line, colour) if colour else line}")
