"""What to run, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from cskill.runtime.sessions import Memory
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill

Engine = Literal["library", "builtin"]
ENGINES: tuple[Engine, ...] = ("library", "builtin")


@dataclass(frozen=True)
class RunRequest:
    skill: Skill
    prompt: str = ""
    context: Mapping[str, Any] = field(default_factory=dict)
    runtime: Runtime | None = None
    engine: Engine | None = None
    timeout: float | None = None
    """Seconds. By default the project's limit, or no limit under the inspector."""
    attachments: Sequence[str] = ()
    """Files to describe in `context.attachments`."""
    session: str | None = None
    """The name under which session memory is stored between runs."""
    memory: Memory | None = None
    """Session memory that the caller holds instead. The run updates it."""
    replies: Sequence[str] | None = None
    """What the model answers, in order. No real model is asked then."""
    model_name: str | None = None
    """The caller's choice of model, which the main generation passes as `args.model`."""
    inspect: int | None = None
    """Wait for a debugger on this loopback port; 0 picks a free one. See `InspectorReady`."""
    overlay: Mapping[str, str] = field(default_factory=dict)
    """Code by absolute path, loaded as if it were in place. The files need not exist."""
    start_dir: str | None = None
    """The agent's `startDir`. By default the folder that holds the skill's `skills` folder."""
    cwd: str | None = None
    """The skill's working folder. By default `start_dir`."""
