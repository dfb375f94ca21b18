"""What one command leaves for those that follow it."""

import asyncio
from collections import OrderedDict
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from cskill.lsp.commands.open_run import OpenRun
    from cskill.testing.affected import StandingResults

T = TypeVar("T")

_KEPT = 32
_KEPT_BYTES = 16 * 1024 * 1024


class RecentResults:
    """The latest runs and previews, by id, for the commands that follow them."""

    def __init__(self) -> None:
        self._values: OrderedDict[tuple[type, str], tuple[object, int]] = OrderedDict()

    def keep(self, identifier: str, value: object, size: int = 0) -> None:
        """The newest value stays whatever its size in bytes; older ones go to make room."""
        self._values.pop((type(value), identifier), None)
        self._values[type(value), identifier] = value, size
        while len(self._values) > _KEPT:
            self._values.popitem(last=False)
        for key in [key for key, (_, size) in self._values.items() if size][:-1]:
            if sum(size for _, size in self._values.values()) > _KEPT_BYTES:
                del self._values[key]

    def find(self, kind: type[T], identifier: str) -> T | None:
        value, _ = self._values.get((kind, identifier), (None, 0))
        return value if isinstance(value, kind) else None


class CommandMemory:
    def __init__(self) -> None:
        self.recent = RecentResults()
        self.open_runs: dict[str, OpenRun] = {}
        """By id, oldest first."""
        self.questions: dict[str, asyncio.Task[bool]] = {}
        """The question that waits for an answer, by the folder that it is about."""
        self.running: set[asyncio.Task[Any]] = set()
        """What must be ended when the server stops."""

    @cached_property
    def watched(self) -> "StandingResults":
        """Of the examples that are run again on change."""
        from cskill.testing.affected import StandingResults

        return StandingResults()

    def track(self, task: asyncio.Task[Any]) -> None:
        self.running.add(task)
        task.add_done_callback(self.running.discard)
