"""Keeps what a run prints and calls, within limits, and passes it on as it happens."""

import time
from typing import Any, NamedTuple

from cskill.base.nested import texts_in
from cskill.execution.outcome import Call, CallBegan, Event, OnEvent, Output, Stream

_SHOWN_CALLS = 1000
_MOST_CALLS = 100_000
_MOST_CHARACTERS = 200_000_000
"""These two only keep a skill that calls without end from filling the memory."""


class _OpenCall(NamedTuple):
    call: Call
    began: float


class Recorder:
    def __init__(self, output_limit: int, on_event: OnEvent | None) -> None:
        self._limit = output_limit
        self._on_event = on_event
        self._output: dict[Stream, list[str]] = {"stdout": [], "stderr": []}
        self._room: dict[Stream, int] = {"stdout": output_limit, "stderr": output_limit}
        self._begun = self._characters = 0
        self._open: dict[int, _OpenCall] = {}
        self._calls: dict[int, Call] = {}
        self._notes: dict[str, None] = {}
        self.truncated = False
        self.has_all_calls = True
        self.has_overlaps = False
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
        if self.has_all_calls and (self._begun > _MOST_CALLS or self._characters > _MOST_CHARACTERS):
            self.has_all_calls = False
            self.note(f"The run made too many calls to keep. Only the first {self._begun - 1:,} are listed.")
        if self.has_all_calls:
            self.has_overlaps = self.has_overlaps or self._has_company(call)
            self._calls[self._begun] = call = call._replace(id=self._begun, turn=self.turn)
            self._open[self._begun] = _OpenCall(call, time.monotonic())
            self._characters += sum(map(len, texts_in(call)))
            self._show(CallBegan(call), self._begun)
        return self._begun

    def end(self, number: int, **ending: Any) -> None:
        """`ending` has fields of the `Call`."""
        if number in self._open:
            call, began = self._open.pop(number)
            self._calls[number] = call._replace(duration_ms=milliseconds_since(began), **ending)
            self._characters += sum(map(len, texts_in(ending)))
            self._show(self._calls[number], number)

    def _has_company(self, call: Call) -> bool:
        """Whether the same caller has another call under way."""
        others = (it.call for it in self._open.values() if it.call.kind in ("skill", "model"))
        return call.kind != "step" and any(self._caller(it) == self._caller(call) for it in others)

    def _caller(self, call: Call) -> int | None:
        """For the call of a step, its planner."""
        above = self._calls.get(call.parent or 0)
        return above.parent if above and above.kind == "step" else call.parent

    def _show(self, event: Event, number: int) -> None:
        if number <= _SHOWN_CALLS:
            self.emit(event)
        elif self._on_event:
            self.note(f"Only the first {_SHOWN_CALLS:,} calls were shown. The run's JSON has them all.")

    @property
    def waiting_for(self) -> Call | None:
        """The latest call that has not ended."""
        return self._open[max(self._open)].call if self._open else None

    def end_open_calls(self) -> None:
        for number in sorted(self._open, reverse=True):
            self.end(number, error="The run ended first.")

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(self._calls.values())


def milliseconds_since(moment: float) -> int:
    return round((time.monotonic() - moment) * 1000)
