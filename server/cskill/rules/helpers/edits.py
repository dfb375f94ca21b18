"""Fixes that several rules offer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.languages.interface import Obstacle
from cskill.languages.loading import Use
from cskill.rules.rule import Finding
from cskill.skills.model import Skill


class Offer(NamedTuple):
    """A fix, or why there is none."""

    fixes: tuple[Fix, ...] = ()
    obstacle: str = ""

    def with_finding(self, finding: Finding) -> Finding:
        if not self.obstacle:
            return finding._replace(fixes=self.fixes)
        message = f"{finding.message} There is no automatic fix, because {self.obstacle}."
        return finding._replace(message=message, cause=finding.cause or finding.message)


def offer(context: Context, make: Callable[[], Fix]) -> Offer:
    try:
        fix = make()
    except Obstacle as obstacle:
        line = "" if obstacle.line is None else f":{obstacle.line + 1}"
        folder = context.skill.folder
        start = folder if paths.is_within(obstacle.path, folder) else context.snapshot.real(folder)
        return Offer(obstacle=f"`{paths.relative(obstacle.path, start)}{line}` {obstacle.deed}")
    return Offer((fix._replace(edits=tuple(dict.fromkeys(fix.edits))),) if fix.files else ())


def rewrite(context: Context, title: str, edits: Callable[[], Iterable[Edit]]) -> Offer:
    """An unsafe fix, if there are edits."""
    return offer(context, lambda: Fix(title, False, tuple(edits())))


def field_renamed(context: Context, old: str, new: str) -> Offer:
    facts, rename = context.loading.facts, context.language.fixes.rename_field
    return rewrite(
        context, f"Change to `{new}`", lambda: rename(context.code, facts, old, new) if facts else ()
    )


def is_fallback_for(context: Context, use: Use, field: str) -> bool:
    """Whether the skill also reads the right field. That a shared module does is no excuse for its own."""
    folder = context.snapshot.real(context.skill.folder)
    is_own = paths.is_within(use.path, folder) and not use.has_alternative
    right = (it for it in context.uses if (it.owner, it.name) == ("args", field))
    return any(paths.is_within(it.path, folder) or not is_own for it in right)


def rename_descriptor(skill: Skill) -> Fix:
    name = skill.traits.descriptor
    return Fix(f"Rename to `{name}`", False, moves=(Move(skill.descriptor_path, skill.path(name)),))


def fixed_by(title: str, edits: tuple[Edit, ...] | None) -> tuple[Fix, ...]:
    """An unsafe fix, if there are edits."""
    return (Fix(title, False, edits),) if edits else ()
