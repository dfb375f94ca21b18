"""Runs the rules over skills, and remembers the results in the snapshot."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Self

from cskill.analysis.context import Context
from cskill.analysis.other_skills import Index, IndexScope, index_of
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic, Severity
from cskill.base.text import Span, decode, did_you_mean
from cskill.check.suppression import is_suppressed
from cskill.contract import CODE_SUFFIXES
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of
from cskill.languages.loading import Mention
from cskill.languages.node_by_folder import NodeByFolder
from cskill.rules.own_files import internal_error, invalid_settings
from cskill.rules.registry import RULES
from cskill.rules.rule import Finding, Rule
from cskill.settings.project import (
    ProjectSettings,
    SettingsProblem,
    line_of_key,
    project_settings,
    with_paths_checked,
)
from cskill.settings.user import UserSettings
from cskill.skills.examples import with_defaults_checked
from cskill.skills.kind import kinds
from cskill.skills.model import Skill

_BATCH = 32
"""Skills whose modules go to Node together, so that it compiles while Python parses."""


class SkillResult(NamedTuple):
    """The verdict on a skill alone, and what comparing it with others needs."""

    diagnostics: list[Diagnostic]
    mentions: list[Mention]


class _Comparison(NamedTuple):
    version: object
    """Identifies the memo of the `SkillResult` that was compared."""
    indexes: dict[IndexScope, Index]
    diagnostics: list[Diagnostic]


class Checker:
    def __init__(
        self,
        snapshot: Snapshot,
        user: UserSettings,
        runtime: str | None = None,
        node_by_folder: NodeByFolder | None = None,
        *,
        is_fixing: bool = False,
    ) -> None:
        """Fixes may be applied only if it `is_fixing`. See `SkillCode`."""
        self.is_fixing = is_fixing
        self.snapshot = snapshot
        self.runtime = runtime
        self._comparisons: dict[Skill, _Comparison] = {}
        self._indexes: dict[IndexScope, Index] = {}
        self.user = user
        self.node_by_folder = node_by_folder or NodeByFolder(user)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.node_by_folder.close()

    def over(self, snapshot: Snapshot, *, is_fixing: bool = False) -> "Checker":
        """A checker of another snapshot, which shares this one's Node and so needs no closing."""
        return Checker(snapshot, self.user, self.runtime, self.node_by_folder, is_fixing=is_fixing)

    @property
    def notes(self) -> list[str]:
        """What was left out of the checks so far."""
        return self.node_by_folder.notes

    @property
    def is_complete(self) -> bool:
        """Whether Node has answered all that it was asked. Other results must not be cached."""
        return not (self.node_by_folder.have_gaps or self.notes)

    def context(self, skill: Skill) -> Context:
        return Context(self.snapshot, skill, self.user, self.node_by_folder, self.runtime, self.is_fixing)

    def check(self, skills: Sequence[Skill], *, compare: bool = True) -> list[Diagnostic]:
        """Without `compare`, the rules that look at other skills are left out."""
        diagnostics = []
        for skill, result in self.check_alone(skills):
            diagnostics += result.diagnostics
            if compare:
                if not self._is_compared(skill, {}):
                    self._comparisons[skill] = self._compare(skill, result)
                diagnostics += self._comparisons[skill].diagnostics
        return diagnostics

    def check_alone(self, skills: Sequence[Skill]) -> Iterator[tuple[Skill, SkillResult]]:
        """Each skill's own result."""
        for start in range(0, len(skills), _BATCH):
            batch = skills[start : start + _BATCH]
            for skill in batch if len(batch) > 1 else ():
                self._prepare(skill)
            for skill in batch:
                yield skill, self._result(skill)

    def has_result(self, skill: Skill) -> bool:
        """Whether its own result is known, and still holds."""
        return self.snapshot.version(self._key(skill)) is not None

    def observations(self, skill: Skill) -> set[str]:
        """Those that its own result rests on."""
        return self.snapshot.observations(self._key(skill))

    def compare(self, skill: Skill, result: SkillResult) -> list[Diagnostic]:
        """The diagnostics of the rules that look at other skills.

        Inside a skill's own result they would make it rest on every other skill, at quadratic cost. So they
        run apart, from its cached mentions and a shared index of names.
        """
        return self._compare(skill, result).diagnostics

    def outdated(self, skills: Iterable[Skill]) -> list[Skill]:
        """Those whose diagnostics may have changed since they were last checked in full."""
        current: dict[IndexScope, Index] = {}
        return [skill for skill in skills if not self._is_compared(skill, current)]

    def check_module(self, skill: Skill, path: str) -> list[Diagnostic]:
        """What would stop one module of a skill from loading, whether or not the entry imports it."""
        context = self.context(skill)
        faults = language_of(path).loader.module_faults(context.code, path)
        found = (self._diagnostic(context, RULES[fault.rule], Finding.of(fault)) for fault in faults)
        return [diagnostic for diagnostic in found if diagnostic]

    def exported_names(self, path: str) -> list[str] | None:
        """What a JavaScript or Python module offers to importers; None if that cannot be told."""
        return language_of(path).loader.exported_names(self.context(Skill(os.path.dirname(path))).code, path)

    def compiles(self, path: str) -> bool:
        """Whether a file is free of syntax errors; true of any that is not code."""
        faults = self.check_module(Skill(os.path.dirname(path)), path) if path.endswith(CODE_SUFFIXES) else []
        return not any(
            found.rule == "syntax-error" and not found.related and found.path == path for found in faults
        )

    def settings_diagnostics(self, path: str) -> list[Diagnostic]:
        folder, rule = os.path.dirname(path), invalid_settings.check
        settings = with_rule_names_checked(project_settings(self.snapshot, folder))
        settings = with_defaults_checked(self.snapshot, with_paths_checked(self.snapshot, settings))
        lines = self.snapshot.lines(path)
        return [
            Diagnostic(rule.name, rule.severity, message, folder, path, lines.line_span(line))
            for message, line in (settings.problems if settings.path == path else ())
        ]

    def _key(self, skill: Skill) -> tuple[str, Skill, str | None, bool]:
        return "result", skill, self.runtime, self.is_fixing

    def _prepare(self, skill: Skill) -> None:
        if self.has_result(skill):
            return
        context = self.context(skill)
        if context.entry:
            with suppress(Exception):  # The rules will meet the same failure, and report it.
                context.language.loader.prepare(context.code, context.entry)

    def _result(self, skill: Skill) -> SkillResult:
        def compute() -> SkillResult:
            context = self.context(skill)
            diagnostics = self._run(context, compares_skills=False)
            is_sound = all(found.rule != internal_error.check.name for found in diagnostics)
            return SkillResult(diagnostics, context.mentions if is_sound else [])

        return self.snapshot.memo(self._key(skill), compute, is_lasting=True)

    def _compare(self, skill: Skill, result: SkillResult) -> _Comparison:
        context = self.context(skill)
        context.mentions = result.mentions
        diagnostics = self._run(context, compares_skills=True)
        indexes = {scope: self._index(scope) for scope in context.other_skills.consulted}
        return _Comparison(self.snapshot.version(self._key(skill)), indexes, diagnostics)

    def _is_compared(self, skill: Skill, current: dict[IndexScope, Index]) -> bool:
        last = self._comparisons.get(skill)
        if last is None or last.version is not self.snapshot.version(self._key(skill)):
            return False
        for scope, index in last.indexes.items():
            if scope not in current:
                current[scope] = self._index(scope)
            if current[scope] is not index:
                return False
        return True

    def _index(self, scope: IndexScope) -> Index:
        """The same object for as long as the names are the same, though most edits rebuild the index."""
        latest = index_of(self.snapshot, scope)
        known = self._indexes.get(scope)
        if known is not latest and known == latest:
            self.snapshot.replace(scope, known)
            return known
        self._indexes[scope] = latest
        return latest

    def _run(self, context: Context, *, compares_skills: bool) -> list[Diagnostic]:
        found: list[Diagnostic | None] = []
        failed = False
        for rule in () if context.is_sample else _applicable(context.skill.kind, compares_skills):
            try:
                for finding in (
                    rule.check(context) if context.is_for_library or not rule.is_about_library else ()
                ):
                    found.append(self._diagnostic(context, rule, finding))
            except Exception as error:
                if not failed:
                    found.append(
                        self._diagnostic(context, internal_error.check, internal_error.finding(rule, error))
                    )
                failed = True
        return [diagnostic for diagnostic in found if diagnostic]

    def _diagnostic(self, context: Context, rule: Rule, finding: Finding) -> Diagnostic | None:
        path = self._as_authors_see(context.skill, finding.path or context.skill.descriptor_path)
        severity: Severity = finding.severity or rule.severity
        if rule.may_not_hold(context):
            severity = "warning" if severity == "error" else severity
            doubt = "The installed library is of no known version, so this may not hold."
            finding = finding._replace(message=f"{finding.message} {doubt}", fixes=())
        chosen = context.settings.level(rule.name, path)
        level = chosen or severity
        span = finding.span if finding.span and finding.span != (0, 0, 0, 0) else self._first_line(path)
        places = [(path, span.line)]
        if finding.is_echo:  # Silencing the fault silences its echoes.
            places.append((finding.related[-1].path, finding.related[-1].span.line))
        if level == "off" or any(is_suppressed(self.snapshot, rule.name, *place) for place in places):
            return None
        message = finding.message.encode("utf-8", "replace").decode()
        return Diagnostic(
            rule.name,
            level,
            message,
            context.skill.folder,
            path,
            span,
            finding.related,
            finding.fixes,
            finding.involves,
            finding.subject,
            finding.cause,
            finding.is_echo,
            finding.is_unproved and not chosen,
        )

    def _as_authors_see(self, skill: Skill, path: str) -> str:
        """Modules are known by their real paths, but a skill may have been reached through a link."""
        if paths.is_within(path, skill.folder):
            return path
        for folder in paths.ancestors(skill.folder):
            real = self.snapshot.real(folder)
            if paths.is_within(path, real):
                return path if real == folder else folder + path[len(real) :]
        return path

    def _first_line(self, path: str) -> Span:
        data = self.snapshot.read(path)
        head = decode(data[:200]).splitlines() if isinstance(data, bytes) else []
        return Span(0, 0, 0, len(head[0]) if head else 0)


@cache
def _applicable(kind: str, compares_skills: bool) -> list[Rule]:
    return [
        rule
        for rule in RULES.values()
        if rule.compares_skills == compares_skills and rule.applies_to(kinds()[kind])
    ]


def with_rule_names_checked(settings: ProjectSettings) -> ProjectSettings:
    """The settings themselves cannot know which rules exist."""
    named = {
        name: None for levels in (settings.rules, *dict(settings.per_path_rules).values()) for name in levels
    }
    unknown = (
        SettingsProblem(
            f"There is no rule `{name}`.{did_you_mean(name, list(RULES))}", line_of_key(settings.text, name)
        )
        for name in named
        if name not in RULES
    )
    return settings._replace(problems=(*settings.problems, *unknown))
