"""Works out a migration, by the fixes of the rules that tell the versions apart."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.changes.model import ChangeSet
from cskill.check.checker import Checker
from cskill.check.fixes import settle
from cskill.contract.runtime import AGENT_FIELDS, ANY, BY_NAME, Runtime
from cskill.files.snapshot import Snapshot
from cskill.migration.manual import manual_steps
from cskill.migration.steps import ManualStep
from cskill.skills.discovery import discover, outermost_root
from cskill.skills.library import find_library
from cskill.skills.model import Skill

_RULES_THAT_REWRITE = (
    *("former-descriptor", "former-folder", "ignored-module", "missing-entry", "misplaced-module"),
    *("second-parameter", "prompt-field", "unavailable-field", "unavailable-option", "unavailable-method"),
    *("missing-input-format", "entry-not-generated"),
)
_ONLY_FOR_THE_TARGET = ("unavailable-field", "unavailable-option", "unavailable-method", "unresolved-import")
"""Code with these fixes no longer works on the former version."""


class Plan(NamedTuple):
    changes: ChangeSet
    applied: Sequence[Diagnostic]
    manual: list[ManualStep]
    snapshot: Snapshot
    """It shows the files as they are after the changes."""
    target: Runtime
    up_to_date: Collection[Skill]
    """The skills that were written for the target's agent already."""
    importing_another_version: set[str]
    """The names of the skills that load code of an installed library which is not the target."""


def plan_migration(checker: Checker, skills: list[Skill]) -> Plan:
    """The checker's runtime is the version to go to."""
    target = BY_NAME[checker.runtime or ANY.name]
    up_to_date = {it for it in skills if _agent_fields(checker, it) == {target.profiles[0].agent_field}}
    left_behind = _files_of_other_skills(checker, skills)

    def other_skill_of(found: Diagnostic) -> Skill | None:
        """One that stays on the former version, and would get code for the new one."""
        edits = found.fixes[0].edits if found.rule in _ONLY_FOR_THE_TARGET else ()
        return next(filter(None, (left_behind.get(checker.snapshot.real(it.path)) for it in edits)), None)

    def why_unfixed(found: Diagnostic) -> str:
        if not (found.fixes and _is_of_a_migration(found)):
            return ""
        if other := other_skill_of(found):
            return f"It was not rewritten, as `{other.name}` shares that code. Migrate the two together."
        return "Its fix was not made, as it would have harmed another skill or a file."

    fixes = settle(
        checker, skills, unsafe=True, is_wanted=lambda it: _is_of_a_migration(it) and not other_skill_of(it)
    )
    migrated = fixes.skills_now(skills)
    importing = {skill.name for skill in migrated if _imports_another_version(checker, skill)}
    manual = manual_steps(checker, migrated, target, why_unfixed)
    return Plan(
        fixes.as_change("migrate"), fixes.applied, manual, checker.snapshot, target, up_to_date, importing
    )


def _agent_fields(checker: Checker, skill: Skill) -> set[str]:
    return {use.name for use in checker.context(skill).uses if use.owner == "args"}.intersection(AGENT_FIELDS)


def _files_of_other_skills(checker: Checker, skills: list[Skill]) -> dict[str, Skill]:
    """As they load on the library that they have, unless that is the target."""
    snapshot = checker.snapshot
    as_installed = Checker(snapshot, checker.user, None, checker.node_by_folder)
    chosen = {snapshot.real(skill.folder) for skill in skills}
    tops = {outermost_root(snapshot, skill) for skill in skills}
    others = (
        it for top in sorted(tops) for it in discover(snapshot, top) if snapshot.real(it.folder) not in chosen
    )
    return {
        path: context.skill
        for context in map(as_installed.context, others)
        if context.runtime.name != checker.runtime
        for path in context.loaded_files
    }


def _imports_another_version(checker: Checker, skill: Skill) -> bool:
    library = find_library(checker.snapshot, skill)
    if library is None or library.runtime.name == checker.runtime:
        return False
    return any(paths.is_within(path, library.folder) for path in checker.context(skill).loaded_files)


def _is_of_a_migration(found: Diagnostic) -> bool:
    if found.rule == "unresolved-import":
        return any(found.subject.startswith(f"{it}/") for it in contract.LIBRARY_NAMES)
    # Only a call by title has a subject and a fix. The others' fixes are guesses.
    return found.rule in _RULES_THAT_REWRITE or (found.rule == "unknown-skill" and bool(found.subject))
