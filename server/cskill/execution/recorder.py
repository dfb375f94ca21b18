"""Keeps what a run prints and calls, within limits, and passes it on as it happens."""

import time
from typing import NamedTuple

from cskill.execution.outcome import Call, CallBegan, Event, OnEvent, Output, Stream

_MAX_CALLS = 1000
MAX_CALL_TEXT = 2000


class _OpenCall(NamedTuple):
    call: Call
    began: float
    reply_slot: int | None


class Recorder:
    def __init__(self, output_limit: int, on_event: OnEvent | None) -> None:
        self._limit = output_limit
        self._on_event = on_event
        self._output: dict[Stream, list[str]] = {"stdout": [], "stderr": []}
        self._room: dict[Stream, int] = {"stdout": output_limit, "stderr": output_limit}
        self._begun = 0
        self._open: dict[int, _OpenCall] = {}
        self._calls: dict[int, Call] = {}
        self._notes: dict[str, None] = {}
        self.replies: list[str | None] = []
        self.truncated = False
        self.turn = 1
        self.listener_error: Exception | None = None
        """What `on_event` raised, such as a closed pipe. It is not called again."""

    def emit(self, event: Event) -> None:
        try:
            if self._on_event and not self.listener_error:
                self._on_event(event)
        except Exception as error:
            self.listener_error = error

    def output(self, stream: Stream, text: str) -> None:
        kept = text[: self._room[stream]]
        if kept:
            self._room[stream] -= len(kept)
            self._output[stream].append(kept)
            self.emit(Output(stream, kept))
        if len(kept) < len(text):
            self.truncated = True
            self.note(f"The skill's {stream} was truncated after {self._limit:,} characters.")

    def text(self, stream: Stream) -> str:
        return "".join(self._output[stream])

    def note(self, text: str) -> None:
        self._notes[text] = None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes)

    def begin(self, call: Call) -> int:
        """Returns the number to `end` the call with."""
        self._begun += 1
        slot = len(self.replies) if call.kind == "model" else None
        if call.kind == "model":
            self.replies.append(None)
        call = call._replace(id=self._begun, turn=self.turn, prompt=_short(call.prompt))
        self._open[self._begun] = _OpenCall(call, time.monotonic(), slot)
        if self._begun <= _MAX_CALLS:
            self.emit(CallBegan(call))
        return self._begun

    def end(self, number: int, reply: str | None = None, error: str | None = None) -> None:
        if number not in self._open:
            return
        call, began, slot = self._open.pop(number)
        if slot is not None:
            self.replies[slot] = reply
        if number > _MAX_CALLS:
            self.note(f"Only the first {_MAX_CALLS:,} calls are listed.")
            return
        self._calls[number] = call._replace(
            duration_ms=milliseconds_since(began),
            reply=reply and _short(reply),
            error=error and _short(error),
        )
        self.emit(self._calls[number])

    @property
    def waiting_for(self) -> Call | None:
        """The latest call that has not ended."""
        return self._open[max(self._open)].call if self._open else None

    def end_open_calls(self) -> None:
        for number in sorted(self._open, reverse=True):
            self.end(number, error="The run ended first.")

    @property
    def calls(self) -> tuple[Call, ...]:
        known = self._calls | {number: it.call for number, it in self._open.items() if number <= _MAX_CALLS}
        return tuple(call for _, call in sorted(known.items()))


def milliseconds_since(moment: float) -> int:
    return round((time.monotonic() - moment) * 1000)


def _short(text: str) -> str:
    return text if len(text) <= MAX_CALL_TEXT else text[:MAX_CALL_TEXT] + "…"
