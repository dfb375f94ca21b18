"""A skill's condition in one word."""

from collections.abc import Iterable
from typing import Literal

from cskill.base.diagnostics import Diagnostic
from cskill.files.snapshot import Snapshot
from cskill.skills.freshness import find_modules
from cskill.skills.library import find_entry
from cskill.skills.model import Skill

State = Literal["ready", "broken", "needs-install", "stale", "not-generated"]
CAUSES: dict[str, str] = {
    "needs-install": "uninstalled-dependency",
    "stale": "stale-code",
    "not-generated": "entry-not-generated",
}
"""The rule that explains each of these states."""


def skill_state(snapshot: Snapshot, skill: Skill, diagnostics: Iterable[Diagnostic]) -> State:
    """`diagnostics` are the skill's own."""
    found = list(diagnostics)
    if any(diagnostic.severity == "error" for diagnostic in found):
        return "broken"
    if any(diagnostic.rule == CAUSES["needs-install"] for diagnostic in found):
        return "needs-install"
    if not skill.traits.has_code:
        return "ready"
    if find_entry(snapshot, skill) is None:
        return "not-generated"
    has_changed = any(module.spec_changed for module in find_modules(snapshot, skill))
    return (
        "stale" if has_changed or any(diagnostic.rule == CAUSES["stale"] for diagnostic in found) else "ready"
    )
