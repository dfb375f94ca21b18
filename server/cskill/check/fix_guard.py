"""Keeps a fix from making any skill worse, its own or another."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from cskill.base.diagnostics import Fix, Move
from cskill.check.checker import Checker
from cskill.contract import CODE_SUFFIXES
from cskill.languages.known import language_of
from cskill.skills.discovery import discover, skills_in
from cskill.skills.model import Skill

_HARMLESS_FAULTS = ("uninstalled-dependency", "limit-exceeded")
_HARMS_OTHER_SKILLS = ("duplicate-name", "invalid-table-skill")


class FixGuard:
    def __init__(self, checker: Checker, loaded: Mapping[Skill, Collection[str]]) -> None:
        """`loaded` has the real paths that each skill of the project loads."""
        self._checker = checker
        self._plain = checker.over(checker.snapshot)
        """It spends no time on searching the project for a fix's edits."""
        self._snapshot = checker.snapshot
        self._loaded = loaded

    def before(self, fix: Fix) -> Callable[[], bool]:
        """Call it before the fix is in the snapshot. It returns the question to ask once the fix is."""
        edited = {edit.path for edit in fix.edits}
        moved = dict(fix.moves)
        adjusted = set(map(self._snapshot.real, (*edited, *moved)))
        if any(
            self._is_imported(move, adjusted) for move in fix.moves if move.source.endswith(CODE_SUFFIXES)
        ):
            return lambda: False
        compiling = [moved.get(path, path) for path in edited if self._checker.compiles(path)]
        loaders = {
            skill for path in (*edited, *moved) for skill in self._loaders.get(self._snapshot.real(path), ())
        }
        loaders = {skill for skill in loaders if skill.descriptor_path not in moved}
        doubts = {skill: self._doubts(skill) for skill in filter(self._loads, loaders)}
        # These may be waiting for another fix, and must not have a new fault when that comes.
        with_action = list(filter(self._has_action, loaders))
        return lambda: (
            all(map(self._checker.compiles, compiling))
            and all(self._loads(skill) and self._doubts(skill) <= known for skill, known in doubts.items())
            and all(map(self._has_action, with_action))
            and not any(map(self._registers_a_harmful_skill, fix.moves))
        )

    @cached_property
    def _loaders(self) -> dict[str, list[Skill]]:
        loaders: dict[str, list[Skill]] = {}
        for skill, files in self._loaded.items():
            for path in files:
                loaders.setdefault(path, []).append(skill)
        return loaders

    def _loads(self, skill: Skill) -> bool:
        loading = self._checker.context(skill).loading
        is_sound = all(it.rule in _HARMLESS_FAULTS or it.severity or it.is_unproved for it in loading.faults)
        return is_sound and (loading.action in ("found", "unknown") or loading.is_action_unproved)

    def _doubts(self, skill: Skill) -> Counter[str]:
        """By rule, what may keep it from loading."""
        loading = self._checker.context(skill).loading
        rules = [fault.rule for fault in loading.faults if fault.is_unproved and not fault.severity]
        return Counter(rules + [loading.action] * loading.is_action_unproved)

    def _has_action(self, skill: Skill) -> bool:
        return self._checker.context(skill).loading.action == "found"

    def _is_imported(self, move: Move, adjusted: set[str]) -> bool:
        """By a module that the fix neither edits nor moves along."""
        source = self._snapshot.real(move.source)
        # An import has to name the file or its folder, which spares parsing nearly every module.
        words = [os.fsencode(step.partition(".")[0]) for step in source.split(os.sep)[-2:]]
        for path, (skill, *_) in self._loaders.items():
            data = self._snapshot.read(path) if path not in adjusted else None
            is_candidate = isinstance(data, bytes) and any(word in data for word in words)
            if is_candidate and source in language_of(path).loader.imports_of(
                self._checker.context(skill).code, path
            ):
                return True
        return False

    def _registers_a_harmful_skill(self, move: Move) -> bool:
        """A renamed descriptor can hide the skills below it, take another's name, or end the agent."""
        folder = os.path.dirname(move.target)
        gained = [
            skill for skill in skills_in(self._snapshot, folder) if skill.descriptor_path == move.target
        ]
        if not gained:
            return False
        hides_one = any(skill.folder != folder for skill in discover(self._snapshot, folder))
        return hides_one or any(found.rule in _HARMS_OTHER_SKILLS for found in self._plain.check(gained))
