"""Each skill's result, kept between commands and used only if all that it observed is still the same."""

import sys
from collections.abc import Iterable
from typing import Any

from cskill.base.diagnostics import Diagnostic
from cskill.base.text import Span
from cskill.check.cache_file import CacheFile
from cskill.check.checker import SkillResult
from cskill.check.report import diagnostic_from, plain
from cskill.files import disk
from cskill.files.snapshot import CONTENT, Snapshot
from cskill.languages.loading import Mention
from cskill.skills.model import Skill

Facts = dict[str, Any]
"""Observations, each with a plain value that tells whether it still holds."""
CachedResult = tuple[tuple[str, ...], Any]
"""A skill's observations, and its result as plain values."""
Comparisons = dict[tuple[str, ...], tuple[Any, Any]]
"""For each skill, its mentions and what comparing it with the others found, as plain values."""
_Stored = tuple[Facts, dict[tuple[str, ...], CachedResult], tuple[tuple[str, ...], Comparisons]]


def fact_of(snapshot: Snapshot, observation: str) -> Any:
    fact = snapshot.observe(observation)
    if isinstance(fact, disk.Unreadable):
        return None, tuple(fact)
    if observation[0] != CONTENT:
        return fact
    from hashlib import sha256

    stamp = snapshot.stamps.get(observation[1:])
    return stamp if disk.is_settled(stamp, snapshot.created_ns) else None, sha256(fact).digest()


def cached_form(result: SkillResult, observations: Iterable[str]) -> CachedResult:
    return tuple(map(sys.intern, observations)), plain(result)


def result_of(cached: CachedResult) -> SkillResult:
    diagnostics, mentions = cached[1]
    return SkillResult(
        list(map(diagnostic_from, diagnostics)),
        [Mention(name, path, Span(*span), origin) for name, path, span, origin in mentions],
    )


class Cache:
    def __init__(self, file: CacheFile, snapshot: Snapshot, skills: list[Skill]) -> None:
        """Keeps the stored results of these skills that still hold."""
        self._file = file
        self._snapshot = snapshot
        self._is_changed = False
        content: _Stored = file.read() or ({}, {}, ((), {}))
        self.facts, stored, compared = content
        stale = {observation for observation in self.facts if not self._holds(observation)}
        self.results: dict[Skill, CachedResult] = {
            skill: stored[skill] for skill in skills if skill in stored and stale.isdisjoint(stored[skill][0])
        }
        # Every comparison rests on the names of all skills, so they share their observations.
        self._compared_on, self._comparisons = compared if stale.isdisjoint(compared[0]) else ((), {})
        for observation in stale:
            del self.facts[observation]

    def add(self, results: dict[Skill, CachedResult], facts: Facts) -> None:
        torn = self._learn(facts)
        self.results.update(
            {skill: cached for skill, cached in results.items() if torn.isdisjoint(cached[0])}
        )

    def comparison(self, skill: Skill, result: SkillResult) -> list[Diagnostic] | None:
        """What comparing a skill with the others found, if that still holds."""
        mentions, found = self._comparisons.get(skill, (None, ()))
        return list(map(diagnostic_from, found)) if mentions == plain(result.mentions) else None

    def add_comparisons(
        self, results: dict[Skill, SkillResult], found: dict[Skill, list[Diagnostic]], seen: Iterable[str]
    ) -> None:
        facts = {observation: fact_of(self._snapshot, observation) for observation in seen}
        if not self._learn(facts):
            self._compared_on = tuple({*self._compared_on, *facts})
            self._comparisons |= {tuple(it): plain((results[it].mentions, found[it])) for it in found}

    def save(self) -> None:
        if self._is_changed:
            # Interned, so that each observation is stored once.
            results = {
                tuple(skill): (tuple(map(sys.intern, observations)), result)
                for skill, (observations, result) in self.results.items()
            }
            compared_on = tuple(map(sys.intern, self._compared_on))
            used = set(compared_on).union(*(cached[0] for cached in results.values()))
            facts = {key: self.facts[key] for key in used}
            self._file.write((facts, results, (compared_on, self._comparisons)))

    def _learn(self, facts: Facts) -> set[str]:
        """Returns what changed during the check. It was seen in two states, and only one can be stored."""
        self._is_changed = True
        return {key for key, fact in facts.items() if not _same(key, self.facts.setdefault(key, fact), fact)}

    def _holds(self, observation: str) -> bool:
        stored = self.facts[observation]
        if observation[0] == CONTENT and stored[0] is not None and stored[0] == disk.stamp(observation[1:]):
            return True
        current = fact_of(self._snapshot, observation)
        if current == stored:
            return True
        # The content may be the same under a new stamp, which is worth storing.
        self.facts[observation] = current
        self._is_changed = True
        return _same(observation, current, stored)


def _same(observation: str, one: Any, other: Any) -> bool:
    return bool(one[1] == other[1] if observation[0] == CONTENT else one == other)
