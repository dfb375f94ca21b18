"""The calls that are under way to one endpoint.

A local server answers one call at a time. So silence is counted for the endpoint as a whole, and a call
that waits in its queue behind another does not time out.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

_POLL_SECONDS = 0.05


class Traffic:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.answered = 0
        self._deadlines: WeakKeyDictionary[asyncio.AbstractEventLoop, set[asyncio.Timeout]] = (
            WeakKeyDictionary()
        )

    @asynccontextmanager
    async def call(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the endpoint has been silent for too long."""
        async with asyncio.timeout(self.timeout) as deadline:
            self._under_way().add(deadline)
            try:
                yield
            finally:
                self._under_way().discard(deadline)
        self.answered += 1

    def heard(self) -> None:
        for deadline in self._under_way():
            if not deadline.expired():
                deadline.reschedule(asyncio.get_running_loop().time() + self.timeout)

    async def until_free(self) -> None:
        """Waits until a call is answered, or none is under way."""
        answered = self.answered
        while self._under_way() and answered == self.answered:
            await asyncio.sleep(_POLL_SECONDS)

    def _under_way(self) -> set[asyncio.Timeout]:
        return self._deadlines.setdefault(asyncio.get_running_loop(), set())
