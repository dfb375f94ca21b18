"""Brings skills up to a version of the library, by the fixes of the rules that tell the versions apart."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.errors import UsageError
from cskill.changes.consent import Consent
from cskill.changes.model import ChangeSet
from cskill.changes.previews import preview_of, require_shown
from cskill.changes.transaction import open_history
from cskill.changes.undo import View
from cskill.check.checker import Checker
from cskill.check.fixes import settle
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import AGENT_FIELDS, ANY, BY_NAME, Runtime
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.operations.check import CheckRequest, skills_to_check
from cskill.operations.fix import changing
from cskill.operations.select import Selector
from cskill.operations.undo import places_of, undo_latest
from cskill.settings.node import find_node
from cskill.settings.project import line_of_key, project_settings
from cskill.settings.user import UserSettings
from cskill.skills.discovery import outermost_root, owner_of
from cskill.skills.ignores import git_ignores
from cskill.skills.model import Skill
from cskill.skills.trees import folders_below, is_never_searched

MIGRATION_TARGETS = tuple(profile.name for profile in ANY.profiles if profile.rewrites)
_RULES_THAT_REWRITE = (
    *("former-descriptor", "former-folder", "ignored-module", "missing-entry", "misplaced-module"),
    *("second-parameter", "prompt-field", "unavailable-field", "unavailable-option", "unavailable-method"),
    *("missing-input-format", "entry-not-generated"),
)
_RULES_LEFT_TO_AUTHORS = (*_RULES_THAT_REWRITE, "unsupported-kind")
_FORMER_CALLS = {
    r"executePrompt\(.*\bskillName\b|^\s*skillName:\s*['\"]": (
        "`skillName` is ignored. Call `{profile.skill_call}(name, text)`."
    ),
    rf"""\b(mode|tier)`?:\s*`?['"]({"|".join(MODEL_TIERS)})['"]""": (
        "A model call now takes its tier as `{profile.tier_option}`."
    ),
}
_MOST_FOLDERS_SEARCHED = 5000


class ManualStep(NamedTuple):
    path: str
    line: int
    """From 0."""
    message: str


class Migration(NamedTuple):
    changed: Sequence[str]
    manual: list[ManualStep]
    applied: Sequence[Diagnostic] = ()
    patch: str | None = None
    notes: Sequence[str] = ()
    changes: ChangeSet | None = None
    """After a preview."""

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "ok": True,
            "changed": [paths.relative(path, cwd) for path in self.changed],
            "manual": [
                {"path": paths.relative(path, cwd), "line": line + 1, "message": message}
                for path, line, message in self.manual
            ],
            **({} if self.patch is None else {"diff": self.patch}),
            "notes": self.notes,
        }


def migrate(
    request: CheckRequest,
    user: UserSettings,
    *,
    write: bool,
    unsaved: Collection[str] = (),
    preview: str | None = None,
) -> Migration:
    """`request.runtime` is the version to go to.

    Nothing is written if a file to change is `unsaved`, or if the changes are not those of the `preview`.
    """
    find_node(user)
    with changing(request, user, write=write) as (request, transaction):
        changes, applied, manual = _work_out(request, user)
        require_shown(preview_of(changes), preview)
        if transaction is None:
            return Migration(changes.changed, manual, applied, changes.diff(request.cwd), changes=changes)
        transaction.require_writable(changes.files, unsaved)
        transaction.write(changes)
    return Migration(changes.changed, manual, applied, None, transaction.notes)


def undo_migration(request: CheckRequest, user: UserSettings, unsaved: Collection[str] = ()) -> Migration:
    selector = Selector(Snapshot(), request.cwd, user.wording)
    view = View(places_of(selector, request.arguments, open_history(user.state_folder)), ["migrate"])
    # It has no force, so it gives no advice on that.
    undone = undo_latest(view, request.cwd, user, Consent(agreed=()), unsaved)
    if undone.error:
        raise UsageError(undone.error if undone.command else "There is no migration to undo here.")
    return Migration(undone.restored, [], notes=undone.notes)


def _work_out(
    request: CheckRequest, user: UserSettings
) -> tuple[ChangeSet, list[Diagnostic], list[ManualStep]]:
    with Checker(Snapshot(), user, request.runtime) as checker:
        first = skills_to_check(checker.snapshot, request, user)[0]
        fixes = settle(checker, first, unsafe=True, is_wanted=_is_of_a_migration)
        changes, skills = fixes.as_change("migrate"), fixes.skills_now(first)
        manual = {*_in_skills(checker, skills), *_in_other_files(checker, skills, fixes.applied)}
    return changes, fixes.applied, sorted(manual)


def _is_of_a_migration(found: Diagnostic) -> bool:
    is_library_path = found.rule == "unresolved-import" and any(
        found.subject.startswith(f"{it}/") for it in contract.LIBRARY_NAMES
    )
    return found.rule in _RULES_THAT_REWRITE or is_library_path


def _in_skills(checker: Checker, skills: list[Skill]) -> Iterator[ManualStep]:
    """What no fix could do, and whatever else still keeps a skill from loading."""
    for found in checker.check(skills):
        is_left = (
            _is_of_a_migration(found)
            or found.rule in _RULES_LEFT_TO_AUTHORS
            or (found.rule == "unknown-skill" and found.subject in contract.BUILT_IN_SKILLS)
        )
        if found.severity == "error" or (is_left and found.severity == "warning"):
            yield ManualStep(found.path, found.span.line, found.message)
    for skill in skills:
        context = checker.context(skill)
        gone = ANY.member_names("agent") - context.arguments_runtime.member_names("agent")
        for use in context.uses:
            if use.has_alternative and use.owner == "agent" and use.name in gone:
                message = f"`{use.name}` is gone, so what this test or fallback guards no longer happens."
                yield ManualStep(use.path, use.span.line, f"{message}{_advice(context.runtime, use.name)}")


def _in_other_files(checker: Checker, skills: list[Skill], applied: list[Diagnostic]) -> Iterator[ManualStep]:
    """The host's code, tests, specs, and code that no flow reaches. This only advises, so words will do."""
    snapshot, runtime = checker.snapshot, BY_NAME[checker.runtime or ANY.name]
    profile, words = runtime.profiles[0], _former_words(runtime)
    loaded = {path for skill in skills for path in checker.context(skill).loaded_files}
    judged = {(use.path, use.span.line) for skill in skills for use in checker.context(skill).uses}
    joined = {snapshot.real(it.path) for it in applied if it.rule == "second-parameter"}
    everywhere = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, words))})(?![\w-])")
    tops = {outermost_root(snapshot, skill) for skill in skills}
    for path in sorted({path for top in tops for path in _text_files(snapshot, top)}):
        is_code, owner = path.endswith(contract.CODE_SUFFIXES), owner_of(snapshot, path)
        if (owner and owner not in skills) or not (is_code or owner or path.endswith(".json")):
            continue
        seen = set()
        for number, line in enumerate((snapshot.text(path) or "").split("\n")):
            is_comment = is_code and line.lstrip().startswith(("//", "*", "/*", "#"))
            for word in () if is_comment or (path, number) in judged else everywhere.findall(line):
                # In a skill's own code, a variable may keep its old name.
                is_harmless = path in loaded and (
                    word in AGENT_FIELDS
                    or not re.search(rf"[./]{re.escape(word)}|{re.escape(word)}\s*[(/]", line)
                )
                if word not in seen and not is_harmless:
                    seen.add(word)
                    subject = "This text still speaks of" if path.endswith(".md") else "This still uses"
                    yield ManualStep(path, number, f"{subject} `{word}`.{words[word]}")
            for pattern, advice in (
                _FORMER_CALLS.items() if not is_comment and (path, number) not in judged else ()
            ):
                if re.search(pattern, line) and advice not in seen:
                    seen.add(advice)
                    yield ManualStep(path, number, advice.format(profile=profile))
            if joined and is_code and path not in loaded and re.search(r"\baction\([^(){}]*,", line):
                yield ManualStep(
                    path,
                    number,
                    f"`action` now takes one object, such as `{{ promptText, {profile.agent_field} }}`.",
                )
    for skill in skills[:1]:
        settings = project_settings(snapshot, skill.folder)
        if settings.path and settings.runtime not in (None, runtime.name):
            yield ManualStep(
                settings.path, line_of_key(settings.text, "runtime"), f"Set `runtime` to `{runtime.name}`."
            )


def _former_words(runtime: Runtime) -> dict[str, str]:
    """Each with its advice."""
    profile = runtime.profiles[0]
    words = {name: _advice(runtime, name) for name in (*profile.replacements, *profile.rewrites)}
    for other in ANY.profiles:
        if other.name != profile.name:
            words[other.agent_class] = words[f"{other.agent_class}s"] = (
                f" Use `{profile.agent_class}`, whose options differ."
            )
            words[other.agent_field or other.agent_class] = f" Skills now get `{profile.agent_field}`."
    return words | {
        contract.FORMER_SKILLS_FOLDER: f" The folder is now `{contract.SKILLS_FOLDER}`.",
        **dict.fromkeys(contract.FORMER_DESCRIPTORS, " The runtime no longer reads that descriptor."),
    }


def _advice(runtime: Runtime, method: str) -> str:
    replacement = runtime.profiles[0].replacements.get(method)
    return f" Use `{replacement}`." if replacement else ""


def _text_files(snapshot: Snapshot, top: str) -> Iterator[str]:
    library = re.compile(
        "|".join(map(re.escape, (*contract.LIBRARY_NAMES, contract.BACKUP_FOLDER))), re.IGNORECASE
    )

    def is_skipped(folder: str) -> bool:
        is_passed_over = is_never_searched(folder) or bool(library.fullmatch(os.path.basename(folder)))
        return is_passed_over or git_ignores(snapshot, paths.join(folder, "x"))

    for folder in islice(folders_below(snapshot, top, is_skipped), _MOST_FOLDERS_SEARCHED):
        for name, file_type in snapshot.names(folder).items():
            if file_type == disk.FILE and (
                name.endswith((*contract.CODE_SUFFIXES, ".md")) or name == "package.json"
            ):
                yield paths.join(folder, name)
