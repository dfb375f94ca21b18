"""Every skill with its state, for a list of skills or of tests."""

from collections import Counter
from typing import NamedTuple

from cskill import paths
from cskill.check.live import LiveCheck
from cskill.check.state import skill_state
from cskill.diagnostics import Diagnostic
from cskill.skill.examples import Examples, read_examples
from cskill.skill.freshness import find_modules
from cskill.skill.model import Skill, find_entry, start_folder
from cskill.workspace.snapshot import Snapshot


class Contents(NamedTuple):
    entry: str | None
    specs: int
    stale: int
    examples: Examples


class Summary(NamedTuple):
    skill: Skill
    state: str
    errors: int
    warnings: int
    contents: Contents


class Overview:
    """Asked after every edit, so it works out again only the summaries that the edit reached."""

    def __init__(self, live: LiveCheck) -> None:
        self._live = live
        self._known: dict[Skill, tuple[list[Diagnostic], Summary]] = {}

    def summaries(self) -> list[Summary]:
        self._known = {skill: self._summarise(skill) for skill in self._live.skills}
        return [summary for _, summary in self._known.values()]

    def _summarise(self, skill: Skill) -> tuple[list[Diagnostic], Summary]:
        snapshot, diagnostics = self._live.snapshot, self._live.diagnostics_of(skill)
        contents = snapshot.memo(("contents", skill), lambda: _contents(snapshot, skill))
        known = self._known.get(skill)
        if known and known[0] is diagnostics and known[1].contents is contents:
            return known
        counts = Counter(found.severity for found in diagnostics)
        state = skill_state(snapshot, skill, diagnostics)
        return diagnostics, Summary(skill, state, counts["error"], counts["warning"], contents)


def base_folder(skill: Skill, roots: list[str]) -> str:
    """The folder from which a skill's paths are shown."""
    return next((root for root in roots if paths.is_within(skill.folder, root)), start_folder(skill.folder))


def _contents(snapshot: Snapshot, skill: Skill) -> Contents:
    if not skill.is_code:
        return Contents(None, 0, 0, Examples(""))
    entry, modules = find_entry(snapshot, skill), find_modules(snapshot, skill)
    stale = sum(module.is_stale for module in modules)
    return Contents(entry and skill.path(entry), len(modules), stale, read_examples(snapshot, skill))
