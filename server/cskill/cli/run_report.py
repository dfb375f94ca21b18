"""A run, as a terminal shows it."""

import json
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
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._paint = Paint(sys.stderr)
        self._mid_line = False
        self._trace = Trace()

    def say(self, text: str, colour: str | None = "dim") -> None:
        text = escaped(text)
        self._end_line()
        print(self._paint(text, colour) if colour else text, file=sys.stderr, flush=True)

    def event(self, event: Event) -> None:
        if isinstance(event, Output):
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
        self.say(
            f"turn {outcome.turn}: {outcome.error.headline if outcome.error else as_text(outcome.result)}",
            None,
        )

    def changed_files(self, files: Mapping[str, FileState]) -> None:
        names = [path_shown(path, self._cwd) + " (deleted)" * (files[path] is False) for path in files]
        if names:
            self.say(f"Changed, in the scratch copy only: {first_of(names, _SHOWN_FILES)}.")

    def outcome(self, outcome: RunOutcome) -> None:
        self._end_line()
        if outcome.error:
            self._failure(outcome.error, outcome)
        else:
            result = outcome.result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, indent=2)
            # A pipe gets the result exactly; a terminal must not be steered by it.
            shown = escaped(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text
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
        self.say(
            f"Failed after {outcome.duration_ms} ms (engine: {outcome.engine}, runtime: {outcome.runtime})."
        )

    def _end_line(self) -> None:
        if self._mid_line:
            print(file=sys.stderr)
            self._mid_line = False
