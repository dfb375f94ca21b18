"""Rewrites the expectations that failed, so that they say what happened."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.strict_json import parse_json
from cskill.changes.model import ChangeRefused, ChangeSet, FileChange
from cskill.changes.transaction import Transaction
from cskill.files.snapshot import Snapshot
from cskill.secrets.finder import Secrets
from cskill.secrets.known import known_secrets
from cskill.settings.user import UserSettings
from cskill.skills.examples import Example
from cskill.testing.examples_editor import ExamplesEditor, assign, fits_toml, json_text, plain
from cskill.testing.expectations import (
    FileState,
    as_text,
    file_mismatch,
    find_mismatch,
    mismatch_of,
    parsed_if_json,
    part_like,
    text_mismatch,
)
from cskill.testing.requests import FolderPlaceholders
from cskill.testing.results import ExampleResult, SkillResults, TurnResult
from cskill.testing.saving import result_field
from cskill.testing.unstable_values import changing_values


class Update(NamedTuple):
    results: SkillResults
    """The examples that were updated now count as passed."""
    names: tuple[str, ...] = ()
    diff: str = ""
    remarks: tuple[str, ...] = ()
    change: FileChange | None = None


class _Refused(Exception):
    """Completes "It was not updated: …"."""


def update_examples(skills: Sequence[SkillResults], user: UserSettings, cwd: str) -> list[Update]:
    """The files of all the skills are written together."""
    failed = [results for results in skills if results.failures]
    folders = [os.path.realpath(results.skill.folder) for results in failed]
    with Transaction(user.state_folder, folders, cwd) as transaction:
        updates = [_update_file(results, user, cwd) for results in skills]
        try:
            transaction.write(ChangeSet("test --update", [it.change for it in updates if it.change], folders))
        except ChangeRefused as refusal:
            return [Update(it, remarks=(str(refusal),) * bool(it.failures)) for it in skills]
    return [it._replace(remarks=(*transaction.notes, *it.remarks)) if it.change else it for it in updates]


def _update_file(results: SkillResults, user: UserSettings, cwd: str) -> Update:
    if not results.failures:
        return Update(results)
    if os.path.exists(results.path) and not os.access(results.path, os.W_OK):
        return Update(results, remarks=(f"Cannot write {results.path}: it is read-only.",))
    snapshot, editor = Snapshot(), ExamplesEditor(results.path)
    placeholders = FolderPlaceholders(snapshot, results.skill)
    known = known_secrets(snapshot, results.skill, user, cwd)
    names, remarks = [], []
    for result in results.failures:
        name, before = result.example.name, editor.text
        try:
            remarks += _update(editor, result, placeholders, Secrets(known))
            names.append(name)
        except (_Refused, ValueError) as reason:
            editor.text = before
            remarks.append(f"`{name}` was not updated: {reason}.")
    shown = paths.relative(results.path, cwd)
    texts = (editor.original_text.split("\n"), editor.text.split("\n"))
    diff = "\n".join(difflib.unified_diff(*texts, f"a/{shown}", f"b/{shown}", lineterm=""))
    passed = [
        it._replace(mismatch=None, passes=1) if it.example.name in names else it for it in results.results
    ]
    change = editor.file_change if names else None
    return Update(results._replace(results=tuple(passed)), tuple(names), diff, tuple(remarks), change)


def _update(
    editor: ExamplesEditor, result: ExampleResult, placeholders: FolderPlaceholders, secrets: Secrets
) -> list[str]:
    """Returns warnings."""
    example = result.example

    def current() -> Example | None:
        return next((it for it in editor.examples.examples if it.name == example.name), None)

    written = current()
    if written is None or [turn[:5] for turn in written.turns] != [turn[:5] for turn in example.turns]:
        raise _Refused("it was edited meanwhile")
    changes = [dict(_changes(turn)) for turn in result.turns]
    if len(changes) < len(example.turns):
        raise _Refused("the run ended before its last turn")
    given = [[turn.prompt, turn.context, turn.replies] for turn in example.turns]
    secrets.learn_from(changes)
    if any(secret not in editor.original_text for secret in secrets.found_in(changes)):
        raise _Refused("what it gave looks like a secret")

    def change(table: Any) -> None:
        for turn, values in zip((table, *table.get("then", ())), placeholders.insert(changes), strict=True):
            for key, value in values.items():
                if value is None:
                    del turn[key]
                elif key == "files_after":
                    assign(turn, key, plain(turn[key]) | value)
                else:
                    assign(turn, key, _in_the_authors_form(key, value, plain(turn.get(key))))

    editor.change(written.number, change)
    updated = current()
    if updated is None or any(
        find_mismatch(placeholders.expectations(turn.expected), taken.outcome, taken.files)
        for turn, taken in zip(updated.turns, result.turns, strict=True)
    ):
        raise _Refused("it would not read back the same")
    changing = changing_values(changes, [given, example.files], has_fixed_clock=example.now is not None)
    return [
        f"`{example.name}` now expects the {what} {value}, which may differ in the next run."
        for what, value in changing
    ]


def _changes(turn: TurnResult) -> Iterator[tuple[str, Any]]:
    """Each key with its new value; None to remove it."""
    expected, outcome, files, _ = turn
    error, result = outcome.error, outcome.result
    if turn.mismatch and error and ("error" not in expected or error.phase != "action"):
        raise _Refused("the run failed, which is no result to expect")
    for key, wanted in expected.items():
        if mismatch_of(key, wanted, outcome, files) is None:
            continue
        if key == "error" and error:
            yield key, error.message or True
        elif key in ("error", "result", "result_json"):
            yield from ({key: None} | result_field(result, None if key == "error" else key)).items()
        elif key == "result_has":
            if not (part := part_like(wanted, parsed_if_json(result))) or not isinstance(part, dict | list):
                raise _Refused("the result has nothing of `result_has`")
            yield key, part if fits_toml(part) else json_text(part)
        elif key == "calls":
            yield key, outcome.skills_run
        elif key == "files_after":
            failed = [path for path in wanted if file_mismatch(path, wanted[path], files[path])]
            yield key, {path: _of_file(wanted[path], files[path]) for path in failed}
        else:
            yield key, _of_text(key, wanted, as_text(result))


def _of_file(wanted: Any, state: FileState) -> Any:
    if isinstance(wanted, bool) or isinstance(state, bool):
        return state is not False
    if not isinstance(wanted, Mapping):
        return state
    return {
        key: _of_text(key, it, state) if text_mismatch(key, it, state, "") else it
        for key, it in wanted.items()
    }


def _of_text(key: str, wanted: Any, text: str) -> list[str]:
    if key != "contains":
        raise _Refused(f"only its author can say what `{key}` should be")
    return [part if part in text else _nearest(part, text) for part in wanted]


def _nearest(part: str, text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines:
        raise _Refused("there is no text for `contains`")
    return difflib.get_close_matches(part, lines, 1, 0)[0]


def _in_the_authors_form(key: str, value: Any, written: Any) -> Any:
    if key == "contains" and isinstance(written, str):
        return value[0]
    if key == "result_json" and written is not None and not isinstance(written, str):
        parsed = parse_json(value)
        return parsed if fits_toml(parsed) and not isinstance(parsed, str) else value
    if key == "result_has" and isinstance(written, str) and not isinstance(value, str):
        return json_text(value)
    return value
