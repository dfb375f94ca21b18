"""What a front asks of a generation."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from cskill.changes.consent import Consent
from cskill.codegen.outcome import Progress
from cskill.skills.model import Skill

DEFAULT_ATTEMPTS = 3


class GenerateRequest(NamedTuple):
    skill: Skill
    consent: Consent = Consent()
    """Its force also widens the choice of modules."""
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
    began: int | None = None
    """Requests that share it are one generation to an undo."""
    wait: bool = False
    """If the skill is being generated already, wait for that to end rather than fail."""
    unsaved: Callable[[], Collection[str]] = tuple
    """The paths that have unsaved changes. Asked at the start, and again just before writing."""
    on_progress: Callable[[Progress], None] = lambda progress: None
