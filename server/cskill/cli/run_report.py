"""A run, as a terminal shows it."""

import json
import os
import re
import sys
from collections.abc import Mapping

from cskill.base.text import first_of
from cskill.cli.terminal import Paint, escaped
from cskill.execution.outcome import Call, CallBegan, Event, Failure, Output, RunOutcome
from cskill.execution.trace import Trace
from cskill.files.snapshot import Snapshot
from cskill.scratch.own_folders import path_shown
from cskill.testing.expectations import FileState, as_text

_EXCERPT_WIDTH = 160
_SHOWN_FILES = 10


class RunReport:
    def __init__(self, cwd: str, *, is_command: bool = False) -> None:
        """A command's standard output is its result, so that is passed on as it comes."""
        self._cwd = cwd
        self._is_command = is_command
        self._paint = Paint(sys.stderr)
        self._mid_line = False
        self._trace = Trace()

    def say(self, text: str, colour: str | None = "dim") -> None:
        text = escaped(text)
        self._end_line()
        print(self._paint(text, colour) if colour else text, file=sys.stderr, flush=True)

    def event(self, event: Event) -> None:
        if isinstance(event, Output) and event.stream == "stdout" and self._is_command:
            print(_as_result(event.text.replace(os.linesep, "\n")), end="", flush=True)
            self._mid_line = sys.stdout.isatty() and not event.text.endswith("\n")
        elif isinstance(event, Output):
            sys.stderr.write(escaped(event.text.replace("\r\n", "\n")))
            sys.stderr.flush()
            self._mid_line = not event.text.endswith("\n")
        elif isinstance(event, CallBegan | Call):
            for line in self._trace.lines_for(event):
                self.say(line)
        else:
            self.say(
                f"Waiting for a debugger on port {event.port}. Open chrome://inspect, or attach your editor."
            )

    def turn(self, outcome: RunOutcome) -> None:
        if self._is_command:
            return
        self.say(
            f"turn {outcome.turn}: {outcome.error.headline if outcome.error else as_text(outcome.result)}",
            None,
        )

    def changed_files(self, files: Mapping[str, FileState], worked_in: str) -> None:
        names = [path_shown(path, worked_in) + " (deleted)" * (files[path] is False) for path in files]
        if names:
            self.say(f"Changed, in the scratch copy only: {first_of(names, _SHOWN_FILES)}.")

    def outcome(self, outcome: RunOutcome) -> None:
        self._end_line()
        if outcome.error:
            self._failure(outcome.error, outcome)
        elif not self._is_command:
            result = outcome.result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, indent=2)
            shown = _as_result(text)
            print(shown, end="" if shown.endswith("\n") else "\n", flush=True)
        for note in outcome.notes:
            self.say(f"note: {note}", "yellow")

    def _failure(self, failure: Failure, outcome: RunOutcome) -> None:
        label = self._paint(f"error[{failure.phase}]", "red")
        print(f"{label} {escaped(failure.headline)}", file=sys.stderr)
        for number, frame in enumerate(failure.frames):
            self.say(f"    {frame.text(self._cwd)}", None)
            line = Snapshot().lines(frame.path).line(frame.line) if number == 0 else ""
            if line.strip() and len(line) <= _EXCERPT_WIDTH and (frame.line, frame.column) != (0, 0):
                indent = re.sub(r"[^\t]", " ", escaped(line[: frame.column]))
                self.say(f"    | {line}\n    | {indent}^")
        ran_on = "" if self._is_command else f" (engine: {outcome.engine}, runtime: {outcome.runtime})"
        self.say(f"Failed after {outcome.duration_ms} ms{ran_on}.")

    def _end_line(self) -> None:
        if self._mid_line:
            print(file=sys.stderr)
            self._mid_line = False


def _as_result(text: str) -> str:
    """A pipe gets it exactly; a terminal must not be steered by it."""
    return escaped(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text
