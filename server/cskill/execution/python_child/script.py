"""Stops the clock and counts the lines in each Python that a command starts, if its run asks for that."""

import atexit
import json
import os

NOW, COVERAGE = "CSKILL_NOW", "CSKILL_COVERAGE"
"""Variables, with a time in seconds and with the folder for the counts."""


def prepare() -> None:
    if NOW in os.environ:
        from cskill.execution.python_child.clock import stop_clock

        stop_clock(float(os.environ[NOW]))
    if folder := os.environ.get(COVERAGE):
        from cskill.execution.python_child.coverage import LineCounter

        counter = LineCounter()

        def report() -> None:
            if os.path.isdir(folder):
                with open(os.path.join(folder, f"{os.urandom(8).hex()}.json"), "w", encoding="utf-8") as file:
                    json.dump({"files": counter.report()}, file)

        atexit.register(report)
        counter.start()
