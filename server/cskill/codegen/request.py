"""What a front asks of a generation."""

import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field

from cskill.codegen.outcome import Progress, Protected
from cskill.skills.model import Skill

DEFAULT_ATTEMPTS = 3

Confirm = Callable[[list[Protected]], Awaitable[bool]]


@dataclass(frozen=True)
class GenerateRequest:
    skill: Skill
    force: bool = False
    dry_run: bool = False
    """Write nothing, and keep the verified code as a preview that the next generation applies."""
    preview: str | None = None
    """Apply this very preview or fail. The model is never asked."""
    targets: Collection[str] = ()
    """Generate just these modules, such as `src/index.mjs`, stale or not."""
    run_examples: bool = True
    attempts: int = DEFAULT_ATTEMPTS
    """Model calls for each module: the first, and the repairs."""
    runtime: str | None = None
    began: int = field(default_factory=time.time_ns)
    """Requests that share it are one generation to `last_generated`."""
    wait: bool = False
    """If the skill is being generated already, wait for that to end rather than fail."""
    unsaved: Callable[[], Collection[str]] = tuple
    """The paths that have unsaved changes. Asked at the start, and again just before writing."""
    confirm: Confirm | None = None
    """Asks the user whether protected files may be replaced, before the model is called."""
    on_progress: Callable[[Progress], None] = lambda progress: None
