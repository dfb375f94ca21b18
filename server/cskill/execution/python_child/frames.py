"""A stack, as the run is told of it."""

from traceback import StackSummary
from typing import Any


def frames_of(stack: StackSummary) -> list[dict[str, Any]]:
    return [frame_at(it.filename, it.lineno, it.colno or 0, it.name) for it in reversed(stack)]


def frame_at(path: str, line: int | None, column: int, function: str | None) -> dict[str, Any]:
    return {"path": path, "line": (line or 1) - 1, "column": column, "function": function}
