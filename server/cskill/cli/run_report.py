"""A run, as a terminal shows it."""

import json
import re
import sys

from cskill.cli.terminal import Paint
from cskill.runtime.outcome import Call, Event, Failure, Output, RunOutcome
from cskill.text import printable
from cskill.workspace.snapshot import Snapshot

_EXCERPT_WIDTH = 160


class RunReport:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._paint = Paint(sys.stderr)
        self._mid_line = False

    def say(self, text: str, colour: str | None = "dim") -> None:
        text = printable(text)
        self._end_line()
        print(self._paint(text, colour) if colour else text, file=sys.stderr, flush=True)

    def event(self, event: Event) -> None:
        if isinstance(event, Output):
            sys.stderr.write(printable(event.text.replace("\r\n", "\n")))
            sys.stderr.flush()
            self._mid_line = not event.text.endswith("\n")
        elif isinstance(event, Call):
            self.say(f"{'  ' * event.depth}- {event.summary}")
        else:
            self.say(
                f"Waiting for a debugger on port {event.port}. Open chrome://inspect, or attach your editor."
            )

    def outcome(self, outcome: RunOutcome) -> None:
        self._end_line()
        if outcome.error:
            self._failure(outcome.error, outcome)
        else:
            result = outcome.result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, indent=2)
            # A pipe gets the result exactly; a terminal must not be steered by it.
            shown = printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text
            print(shown, end="" if shown.endswith("\n") else "\n", flush=True)
        for note in outcome.notes:
            self.say(f"note: {note}", "yellow")

    def _failure(self, failure: Failure, outcome: RunOutcome) -> None:
        label = self._paint(f"error[{failure.phase}]", "red")
        print(f"{label} {printable(failure.headline)}", file=sys.stderr)
        for number, frame in enumerate(failure.frames):
            self.say(f"    {frame.text(self._cwd)}", None)
            line = Snapshot().lines(frame.path).line(frame.line) if number == 0 else ""
            if line.strip() and len(line) <= _EXCERPT_WIDTH and (frame.line, frame.column) != (0, 0):
                indent = re.sub(r"[^\t]", " ", printable(line[: frame.column]))
                self.say(f"    | {line}\n    | {indent}^")
        self.say(
            f"Failed after {outcome.duration_ms} ms (engine: {outcome.engine}, runtime: {outcome.runtime})."
        )

    def _end_line(self) -> None:
        if self._mid_line:
            print(file=sys.stderr)
            self._mid_line = False
