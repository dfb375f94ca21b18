"""Rewrites the expectations that failed, so that they say what happened."""

import difflib
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.nested import with_each_text
from cskill.changes.model import ChangeRefused, ChangeSet, FileChange
from cskill.changes.transaction import Transaction
from cskill.files.snapshot import Snapshot
from cskill.secrets.finder import Secrets
from cskill.secrets.known import DotenvFinder, known_secrets
from cskill.settings.user import UserSettings
from cskill.skills.example_keys import EXPECTATIONS
from cskill.skills.examples import Example
from cskill.testing.examples_editor import ExamplesEditor, assign, plain
from cskill.testing.expectations import equal
from cskill.testing.observed import Observed
from cskill.testing.refreshing import CannotRefresh, refreshed
from cskill.testing.requests import FolderPlaceholders
from cskill.testing.results import ExampleResult, SkillResults
from cskill.testing.unstable_values import Sources, UnstableValues
from cskill.testing.verdict import expected_of, find_mismatch


class Update(NamedTuple):
    results: SkillResults
    """The examples that were updated now count as passed."""
    names: tuple[str, ...] = ()
    diff: str = ""
    remarks: tuple[str, ...] = ()
    change: FileChange | None = None


def update_examples(skills: Sequence[SkillResults], user: UserSettings, cwd: str) -> list[Update]:
    """The files of all the skills are written together."""
    failed = [results for results in skills if results.failures]
    folders = [os.path.realpath(results.skill.folder) for results in failed]
    with Transaction(user.state_folder, folders, cwd) as transaction:
        dotenvs = DotenvFinder()
        updates = [_update_file(results, user, cwd, dotenvs) for results in skills]
        try:
            transaction.write(ChangeSet("test --update", [it.change for it in updates if it.change], folders))
        except ChangeRefused as refusal:
            return [Update(it, remarks=(str(refusal),) * bool(it.failures)) for it in skills]
    return [it._replace(remarks=(*transaction.notes, *it.remarks)) if it.change else it for it in updates]


def _update_file(results: SkillResults, user: UserSettings, cwd: str, dotenvs: DotenvFinder) -> Update:
    if not results.failures:
        return Update(results)
    if os.path.exists(results.path) and not os.access(results.path, os.W_OK):
        return Update(results, remarks=(f"Cannot write {results.path}: it is read-only.",))
    snapshot, editor = Snapshot(), ExamplesEditor(results.path)
    placeholders = FolderPlaceholders(snapshot, results.skill)
    known = known_secrets(snapshot, results.skill, user, cwd, finder=dotenvs)
    sources = Sources(placeholders.project, with_data=True)
    written = {it.name: it for it in editor.examples.examples}
    names, remarks = [], []
    for result in results.failures:
        name, before = result.example.name, list(editor.parts)
        try:
            remarks += _update(editor, written.get(name), result, placeholders, Secrets(known), sources)
            names.append(name)
        except (CannotRefresh, ValueError) as reason:
            editor.parts = before
            remarks.append(f"`{name}` was not updated: {reason}.")
    if names and len((whole := editor.examples).examples) < len(written):
        return Update(results, remarks=(f"Nothing was updated. {whole.problems[0].message}",))
    shown = paths.relative(results.path, cwd)
    texts = (editor.original_text.split("\n"), editor.text.split("\n"))
    diff = "\n".join(difflib.unified_diff(*texts, f"a/{shown}", f"b/{shown}", lineterm=""))
    passed = [
        it._replace(mismatch=None, passes=1) if it.example.name in names else it for it in results.results
    ]
    change = editor.file_change if names else None
    return Update(results._replace(results=tuple(passed)), tuple(names), diff, tuple(remarks), change)


def _update(
    editor: ExamplesEditor,
    written: Example | None,
    result: ExampleResult,
    placeholders: FolderPlaceholders,
    secrets: Secrets,
    sources: Sources,
) -> list[str]:
    """Returns warnings."""
    example = result.example
    if written is None or [turn[:5] for turn in written.turns] != [turn[:5] for turn in example.turns]:
        raise CannotRefresh("it was edited meanwhile")
    if len(result.turns) < len(example.turns):
        raise CannotRefresh("the run ended before its last turn")
    for turn in result.turns:
        secrets.learn_from([turn.outcome.result, [(it.args, it.result) for it in turn.outcome.calls]])
    given = [example.files, *((turn.prompt, turn.context, turn.replies) for turn in example.turns)]
    unstable = UnstableValues(given, sources, has_fixed_clock=example.now is not None)
    news: list[Any] = []

    def change(table: Any) -> None:
        for turn, taken in zip((table, *table.get("then", ())), result.turns, strict=True):
            old = {key: plain(turn[key]) for key in turn if key != "then"}
            new = refreshed(old, taken, Observed(secrets, placeholders, unstable, hides_secrets=False))
            for key in old.keys() - new.keys():
                del turn[key]
            for key in (
                key for key in EXPECTATIONS if key in new and not (key in old and equal(old[key], new[key]))
            ):
                news.append(new[key])
                assign(turn, key, placeholders.insert(new[key]))

    editor.change(written.number, change)
    secrets.learn_from(news)
    if any(secret not in editor.original_text for secret in secrets.found_in(news)):
        raise CannotRefresh("what it gave looks like a secret")
    updated = editor.example(written.number)
    if updated is None or any(
        find_mismatch(placeholders.expectations(expected_of(updated, number)), taken.outcome, taken.files)
        for number, taken in enumerate(result.turns, 1)
    ):
        raise CannotRefresh("it would not read back the same")
    return [
        f"`{example.name}` now expects the {what} {value}, which may differ in the next run."
        for what, value in unstable.first_of_each_kind(_without_digests(news)).items()
    ]


def _without_digests(values: list[Any]) -> Any:
    """They look like ids."""
    return with_each_text(values, lambda text: "" if re.fullmatch(r"[\da-f]{64}", text) else text)
