"""Counts the lines that run. The skill's own Python may have no package for this."""

import os
import sys
import threading
from collections import Counter
from types import FrameType
from typing import Any

_NOT_THE_AUTHORS = (
    os.path.dirname(os.__file__),
    os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep,
    "<",
)


class LineCounter:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[int]] = {}

    def start(self) -> None:
        """On this thread, and on those that start later."""
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        path = frame.f_code.co_filename
        if path.startswith(_NOT_THE_AUTHORS) or "-packages" in path:
            return None
        counts = self._counts.setdefault(path, Counter())

        def on_line(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                counts[frame.f_lineno - 1] += 1
            return on_line

        return on_line

    def report(self) -> list[dict[str, Any]]:
        return [{"path": path, "lines": list(counts.items())} for path, counts in list(self._counts.items())]
