"""What to run, and how."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cskill.base.errors import UsageError
from cskill.contract import Engine
from cskill.execution.sessions import Memory
from cskill.skills.model import Skill
from cskill.skills.scripted_replies import ScriptedReply

Recogniser = Callable[[str], bool]
"""Whether the text that a skill passed to the model is a certain one."""


class CannotRun(UsageError):
    """This request cannot, though others may."""


class NextTurn(NamedTuple):
    """A further call in the same processes."""

    prompt: str
    context: Mapping[str, Any] = {}
    skill: str | None = None
    """A name that the agent knows. By default the skill of the first turn."""
    replies: Sequence[ScriptedReply] | None = None
    """In place of the replies that earlier turns left."""
    recognisers: Sequence[Recogniser] = ()


class ScratchBounds(NamedTuple):
    """The scratch copy to which a run is confined. These are paths of the real disk."""

    base: str
    writable: Sequence[str]
    """What the run may change besides."""
    read_only: Sequence[str]
    """An installed skill, and what lies in the copy only because it could not be linked."""
    copies: Sequence[tuple[str, str]]
    """Each original folder, with its copy."""


@dataclass(frozen=True)
class RunRequest:
    skill: Skill
    prompt: str = ""
    """For a `SKILL.md` skill, a command line."""
    context: Mapping[str, Any] = field(default_factory=dict)
    runtime: str | None = None
    engine: Engine | None = None
    timeout: float | None = None
    """Seconds. By default the project's limit, or no limit under the inspector."""
    attachments: Sequence[str] = ()
    """Files to describe in `context.attachments`."""
    session: str | None = None
    """The name under which session memory is stored between runs."""
    memory: Memory | None = None
    """Session memory that the caller holds instead. The run updates it."""
    replies: Sequence[ScriptedReply] | None = None
    """What the model answers, in order. No real model is asked then."""
    recognisers: Sequence[Recogniser] = ()
    """One for each model call of the skills' own code, if those may come in another order than `replies`."""
    is_judged: bool = False
    """The caller fails a run that strays from its replies, so no note speaks of them."""
    model_name: str | None = None
    """The caller's choice of model, which some runtimes pass as `args.model`."""
    inspect: int | None = None
    """Wait for a debugger on this loopback port; 0 picks a free one. See `InspectorReady`."""
    start_dir: str | None = None
    """The agent's `startDir`. By default the folder that holds the skill's `skills` folder."""
    cwd: str | None = None
    """The skill's working folder. By default `start_dir`."""
    setup: Sequence[str] | None = None
    """The set-up modules. By default those of `host-setup`."""
    env: Mapping[str, str | None] = field(default_factory=dict)
    """Variables on top of the user's own. None unsets one."""
    now: float | None = None
    """What the skill's clock says, in seconds since 1970."""
    then: Sequence[NextTurn] = ()
    next_turn: Callable[[], Awaitable[NextTurn | None]] | None = None
    """For a conversation: awaited after those turns, with no time-out, until it gives None."""
    fixtures: Mapping[str, str] = field(default_factory=dict)
    """For each path from the start folder, what takes its place. Only a scratch copy gets these."""
    files: Mapping[str, str] = field(default_factory=dict)
    """For each such path, or absolute one, the text to write there after the fixtures."""
    scratch: ScratchBounds | None = None
    """The copy in which the paths lie. Only a `SKILL.md` skill keeps its real folder."""
    network: bool | None = None
    """Whether connections are allowed. None also allows them, and leaves child processes unwatched."""
    is_drafted: bool = False
    """cskill made up the prompt. Whatever else is asked for, it gets no network, no real model, no secret,
    no real path to write, and no other program unless the system holds that. It needs a scratch copy."""
    measures_coverage: bool = False

    @property
    def is_scripted(self) -> bool:
        replies = (self.replies, *(turn.replies for turn in self.then))
        return self.is_drafted or any(it is not None for it in replies)
