"""A run that the user may go on with, turn by turn, in the same processes."""

import asyncio
from dataclasses import replace

from cskill.execution.outcome import OnEvent, RunOutcome
from cskill.execution.request import NextTurn
from cskill.llm.model import Model
from cskill.operations.run import RequestedRun, perform_run
from cskill.settings.user import UserSettings
from cskill.testing.expectations import FileState

_LONGEST_PAUSE = 30 * 60
"""Seconds after which a forgotten conversation gives up its processes."""


class Conversation:
    """It starts at once. A turn that fails ends it, and so does the first unless it `stays_open`."""

    def __init__(
        self,
        requested: RequestedRun,
        *,
        stays_open: bool,
        user: UserSettings,
        model: Model | None,
        on_event: OnEvent,
    ) -> None:
        self.request, self.in_scratch = requested.request, requested.in_scratch
        """With the turns that have been taken."""
        self.outcomes: list[RunOutcome] = []
        """One for each turn that has ended."""
        self.files: dict[str, FileState] = {}
        """Those that changed in a scratch copy. They are known only at the end."""
        self._turns: asyncio.Queue[NextTurn | None] = asyncio.Queue()
        self._ended: asyncio.Queue[RunOutcome] = asyncio.Queue()
        self._stop = asyncio.Event()
        self._is_waiting = False
        request = replace(requested.request, next_turn=self._next_turn if stays_open else None)
        self.task = asyncio.create_task(
            perform_run(
                requested._replace(request=request),
                user=user,
                model=model,
                on_event=on_event,
                stop=self._stop,
                on_turn=self._ended.put_nowait if stays_open else self.outcomes.append,
            )
        )

    @property
    def is_open(self) -> bool:
        """Whether it waits for a turn."""
        return self._is_waiting and not self.task.done()

    def say(self, turn: NextTurn) -> None:
        self._is_waiting = False
        self.request = replace(self.request, then=(*self.request.then, turn))
        self._turns.put_nowait(turn)

    async def outcome(self) -> RunOutcome:
        """Of the turn under way. A turn that is cancelled still has one, with what it printed so far."""
        ended = asyncio.create_task(self._ended.get())
        try:
            await asyncio.wait([ended, self.task], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._stop.set()
        finally:
            ended.cancel()
        if ended.done() and not self._stop.is_set():
            outcome = ended.result()
        else:
            outcome, self.files = await self.task
        # A run that is stopped between two turns ends with the outcome of the first of them.
        self.outcomes[outcome.turn - 1 :] = [outcome]
        return outcome

    async def end(self) -> None:
        self._is_waiting = False
        self._stop.set()
        self.files = (await self.task).files

    async def _next_turn(self) -> NextTurn | None:
        self._is_waiting = True
        try:
            async with asyncio.timeout(_LONGEST_PAUSE):
                return await self._turns.get()
        except TimeoutError:
            return None
        finally:
            self._is_waiting = False
