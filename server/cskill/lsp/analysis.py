"""The one thread that checks the workspace and answers questions about it.

Edits and questions are taken in order, ahead of any checking. So there is no debounce timer: edits that
arrive during one step are all applied before the next, and a superseded result is never published.
"""

import asyncio
import gc
import logging
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from cskill.lsp.workspace import Workspace

T = TypeVar("T")
_Job = Callable[[Workspace], object]


class Analysis:
    def __init__(self, create: Callable[[Callable[[], None]], Workspace]) -> None:
        """`create` is called on the thread, with a function that wakes it."""
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._once_settled: list[_Job] = []
        self._has_settled = self._has_news = False
        self._thread = threading.Thread(target=self._run, args=[create], name="analysis", daemon=True)
        self._thread.start()

    def post(self, job: _Job) -> None:
        self._jobs.put(job)

    def ask(self, question: Callable[[Workspace], T], *, settled: bool = False) -> asyncio.Future[T]:
        """With `settled`, the question waits until every skill is checked. Cancelling it skips it."""
        future: Future[T] = Future()

        def answer(workspace: Workspace) -> None:
            if future.set_running_or_notify_cancel():
                try:
                    if not settled:
                        workspace.catch_up()
                    future.set_result(question(workspace))
                except Exception as error:
                    future.set_exception(error)

        self.post((lambda _: self._once_settled.append(answer)) if settled else answer)
        return asyncio.wrap_future(future)

    def stop(self, timeout: float) -> None:
        self._jobs.put(None)
        self._thread.join(timeout)

    def _run(self, create: Callable[[Callable[[], None]], Workspace]) -> None:
        workspace = create(lambda: self.post(lambda _: None))
        try:
            while job := self._jobs.get():
                with _surviving():
                    job(workspace)
                with _surviving():
                    self._work(workspace)
                # The check may have failed without settling, and these questions still need answers.
                while self._once_settled and self._jobs.empty():
                    self._once_settled.pop(0)(workspace)
        finally:
            workspace.close()

    def _work(self, workspace: Workspace) -> None:
        """Check until all is settled, or a job arrives."""

        def has_jobs() -> bool:
            return not self._jobs.empty()

        while not has_jobs():
            workspace.catch_up()
            if not workspace.live.is_settled:
                workspace.live.step(has_jobs)
                self._has_news = True
            if not self._has_settled:
                # The first check fills memory for good. Searching that for cycles would stall keystrokes.
                # Garbage goes first, such as the cycles that pyflakes leaves: once frozen it would stay.
                gc.collect()
                gc.freeze()
                self._has_settled = workspace.live.is_settled
            if has_jobs():
                return
            workspace.publish()
            if workspace.live.is_settled:
                workspace.publisher.invite_pull()
                if self._has_news:
                    self._has_news = False
                    workspace.announce()
                return


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except Exception:
        logging.getLogger(__name__).exception("The analysis failed, and goes on")
