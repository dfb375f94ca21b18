"""What happened in a run, while it goes on and afterwards, as plain data."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from cskill.base import paths
from cskill.base.text import one_line
from cskill.contract import Engine
from cskill.skills.scripted_replies import ScriptedReply

CallKind = Literal["model", "skill", "planner", "step", "host"]
"""A planner is one turn of a planning session, a step a tool that it chose, and host a set-up's function."""
Phase = Literal[
    "descriptor",
    "setup",
    "load",
    "action",
    "result",
    "timeout",
    "cancelled",
    "crash",
    "confinement",
    "dependency",
]
RanOn = Engine | Literal["shell"]
Stream = Literal["stdout", "stderr"]


class Frame(NamedTuple):
    """A place in the author's files. As in `text.Span`, both numbers start at 0 and count code points."""

    path: str
    line: int
    column: int
    function: str | None = None

    def to_json(self, cwd: str) -> dict[str, Any]:
        path = paths.relative(self.path, cwd)
        return {"path": path, "line": self.line + 1, "column": self.column + 1, "function": self.function}

    def text(self, cwd: str) -> str:
        place = f"{paths.relative(self.path, cwd)}:{self.line + 1}:{self.column + 1}"
        return f"at {self.function} ({place})" if self.function else f"at {place}"


class Failure(NamedTuple):
    phase: Phase
    message: str
    name: str | None = None
    """The class of the original error, where one was thrown. For a command, its exit code in words."""
    frames: tuple[Frame, ...] = ()
    """Innermost first. The first is the line to mark."""
    stdout: str | None = None
    """A command has a result even if it fails."""
    stderr: str = ""
    """All that a command wrote there. The message is the line that says most."""

    @property
    def headline(self) -> str:
        return ": ".join(part for part in (self.name, self.message) if part)

    def stack(self, cwd: str) -> str:
        return "\n".join([self.headline, *(f"    {frame.text(cwd)}" for frame in self.frames)])

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "phase": self.phase,
            "name": self.name,
            "message": self.message,
            "stack": self.stack(cwd),
            "frames": [frame.to_json(cwd) for frame in self.frames],
        }


class Result(NamedTuple):
    value: Any


Ending = Result | Failure


class Call(NamedTuple):
    """Something that a skill set going. The calls of a run form a tree."""

    kind: CallKind
    name: str
    depth: int
    """0 for a call made by the skill that was run, 1 for a call made by a skill that it called…"""
    prompt: str
    duration_ms: int
    reply: str | None = None
    """The model's text, or the JSON of the skill's result."""
    error: str | None = None
    id: int = 0
    parent: int | None = None
    turn: int = 1
    """0 for a call that the set-up made."""
    folder: str | None = None
    """The name of a skill's folder, by whichever name it was called. None if no skill was found."""
    offered: tuple[str, ...] | None = None
    """The tools that a planner could choose from."""
    messages: tuple[dict[str, Any], ...] | None = None
    """All that the model was sent."""
    asked: str | None = None
    """The text that a skill's own code passed to the model. None for a call of the library's."""
    chosen_model: str | None = None
    """The tier or the model that the call asked for, in a way that its runtime heeds."""
    result: Any = None
    """A skill's, as JSON reads it back."""
    failure: Failure | None = None
    """What was thrown. A call that was only cut short has an `error` alone."""
    args: Sequence[Any] = ()
    """Those of a host's function. `prompt` has them as JSON, with no secrets."""
    is_rejected: bool = False
    """A step that the planner could not take, or a model call for which no reply was scripted."""

    def to_json(self, cwd: str) -> dict[str, Any]:
        plain = (
            "kind",
            "name",
            "depth",
            "prompt",
            "reply",
            "error",
            "id",
            "parent",
            "turn",
            "folder",
            "offered",
        )
        return {
            **{name: getattr(self, name) for name in plain},
            "durationMs": self.duration_ms,
            **({"messages": self.messages, "asked": self.asked} if self.kind == "model" else {}),
            **({"failure": self.failure.to_json(cwd)} if self.failure and self.kind == "skill" else {}),
        }

    @property
    def skill(self) -> str:
        """By folder name, or else by the name that was not found."""
        return self.folder or self.name

    @property
    def was_cut_short(self) -> bool:
        """For a skill's call: it neither returned nor threw."""
        return bool(self.error) and self.failure is None

    @property
    def summary(self) -> str:
        if self.kind == "planner":
            return f"planner ({self.name}), offered {', '.join(self.offered or ()) or 'nothing'}"
        if self.kind == "step":
            prompt = one_line(self.prompt)
            return (
                f"step {self.name} {json.dumps(prompt[:60] + '…' * (len(prompt) > 60), ensure_ascii=False)}"
            )
        if self.kind == "host":
            return f"host {self.name}"
        return f"{self.kind} {self.name} {'failed after' if self.error else 'took'} {self.duration_ms} ms"


class UnusedReply(NamedTuple):
    number: int
    """Its place in `replies`, from 1."""
    reply: ScriptedReply


class CallBegan(NamedTuple):
    call: Call


class Executed(NamedTuple):
    """What ran of one file. A child gives whichever of the two its language can measure."""

    path: str
    lines: Sequence[tuple[int, int]] = ()
    """Each is a line, from 0, and how often it ran."""
    ranges: Sequence[Sequence[int]] = ()
    """Each is a start, an end and a count. They nest, and count UTF-16 units."""


class Output(NamedTuple):
    """Something that the skill printed."""

    stream: Stream
    text: str


class InspectorReady(NamedTuple):
    """Node waits for a debugger to attach here."""

    url: str
    port: int
    scratch: str | None = None
    """In a scratch copy, the folder that stands for the root of the disk."""


Event = Output | CallBegan | Call | InspectorReady
OnEvent = Callable[[Event], None]
"""Called on the event loop, so it must not block."""


class RunOutcome(NamedTuple):
    result: Any
    """The result as JSON reads it back; None after a failure."""
    error: Failure | None
    engine: RanOn
    runtime: str
    duration_ms: int = 0
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False
    """Output past the limit was dropped."""
    calls: tuple[Call, ...] = ()
    """Of this turn and those before it, in the order in which they began."""
    has_all_calls: bool = True
    has_overlaps: bool = False
    """Some ran side by side, so their order is chance."""
    unused_replies: tuple[UnusedReply, ...] | None = None
    """Those that no later turn can use. None if no replies were scripted."""
    notes: tuple[str, ...] = ()
    """What the author should know besides, such as how production would differ."""
    turn: int = 1
    """Which turn gave the result or the error."""
    coverage: tuple[Executed, ...] = ()
    used_network: bool = False
    """It tried to open a connection that was no model call."""

    @property
    def calls_with_setup(self) -> list[Call]:
        """Those of this turn. The set-up's go with the first, whose replies they use."""
        return [call for call in self.calls if max(call.turn, 1) == self.turn]

    def calls_of(self, kind: CallKind) -> list[Call]:
        """Those of this turn."""
        return [call for call in self.calls if call.kind == kind and call.turn == self.turn]

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def was_refused(self) -> bool:
        """It tried to leave its confinement, which no example can expect."""
        return self.error is not None and self.error.phase == "confinement"

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "ok": self.ok,
            **({"error": self.error.to_json(cwd)} if self.error else {"result": self.result}),
            "engine": self.engine,
            "runtime": self.runtime,
            "stdout": self.stdout,
            "stderr": self.stderr,
            "truncated": self.truncated,
            "durationMs": self.duration_ms,
            "calls": [call.to_json(cwd) for call in self.calls],
            "notes": list(self.notes),
        }


OnTurn = Callable[[RunOutcome], bool]
"""Is given the outcome of a turn that another follows, and says whether to go on."""
