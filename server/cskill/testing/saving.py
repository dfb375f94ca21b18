"""Saves a finished run as an example, keeping all that the file already holds."""

import dataclasses
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import HIDDEN
from cskill.changes.model import ChangeSet
from cskill.changes.transaction import Transaction
from cskill.execution.outcome import RunOutcome
from cskill.execution.request import NextTurn, RunRequest
from cskill.files.snapshot import Snapshot
from cskill.secrets.finder import Secrets
from cskill.secrets.known import known_secrets
from cskill.settings.user import UserSettings
from cskill.skills.discovery import project_root, usual_start
from cskill.skills.example_keys import OF_CALLS, OF_RESULT, keys_for
from cskill.skills.examples import Example, Examples, read_examples
from cskill.testing.call_expectations import calls_for
from cskill.testing.examples_editor import ExamplesEditor, as_comment, assign, fits_toml, plain
from cskill.testing.expectations import FileState, file_mismatch
from cskill.testing.needs import start_of
from cskill.testing.observed import Observed
from cskill.testing.requests import FolderPlaceholders, request_for
from cskill.testing.saved_replies import replies_of
from cskill.testing.scratch_runs import as_examples_name_them
from cskill.testing.unstable_values import Sources, UnstableValues
from cskill.testing.verdict import mismatch_of
from cskill.testing.wildcards import ANY

_WHOLE_FILES, _MOST_FILES = 50, 1000
"""Between the two, files are known by their digests. No file's mode is recorded."""


class Saved(NamedTuple):
    path: str
    example: Example
    """As it now stands there."""
    warnings: tuple[str, ...]


def require_savable(request: RunRequest, name: str, *, user: UserSettings, replace: bool = False) -> Examples:
    """Raises what `save_example` would, where that can be known before the run."""
    snapshot = Snapshot()
    _folders(snapshot, request)
    if request.session is not None:
        raise UsageError(
            "A run in a named session cannot be saved, because an example starts with empty session memory."
        )
    found = read_examples(snapshot, request.skill)
    shown = paths.relative(found.path, request.cwd or usual_start(snapshot, request.skill))
    if not name.strip():
        raise UsageError("An example needs a name.")
    if request.then:
        raise UsageError(
            "A run of several turns cannot be saved. Updating its example rewrites what they expect."
        )
    if found.problems:
        message, span = found.problems[0]
        raise UsageError(f"Cannot add to {shown} until it is fixed. Line {span.line + 1}: {message}")
    if not replace and any(example.name == name for example in found.examples):
        raise UsageError(
            f"{shown} already has an example called `{name}`. "
            f"Choose another name, or {user.wording.clause('replace example')}."
        )
    if os.path.exists(found.path) and not os.access(found.path, os.W_OK):
        raise UsageError(f"Cannot add to {shown}: it is read-only.")
    return found


def save_example(
    request: RunRequest,
    outcome: RunOutcome,
    name: str,
    *,
    user: UserSettings,
    replace: bool = False,
    files: Mapping[str, FileState] | None = None,
    earlier_turns: Sequence[RunOutcome] = (),
    dry_run: bool = False,
) -> Saved:
    """`files` are those that changed, if that is known. Several turns need the outcome of each."""
    folder = os.path.realpath(request.skill.folder)
    with Transaction(user.state_folder, () if dry_run else [folder], request.cwd or folder) as transaction:
        has_each_turn = len(earlier_turns) == len(request.then) and not replace
        judged = dataclasses.replace(request, then=()) if has_each_turn else request
        found = require_savable(judged, name, user=user, replace=replace)
        earlier = next((example for example in found.examples if example.name == name), None)
        outcomes = [*earlier_turns, outcome]
        recording, *further = _each_turn(request, outcomes, files, earlier or found.defaults, user)
        fields = {"name": name, **_joined([recording, *further], outcome, knows_files=files is not None)}
        editor = ExamplesEditor(found.path)
        try:
            if earlier:
                editor.change(earlier.number, lambda table: _replace(table, fields, recording))
            else:
                editor.append(fields)
            reread = editor.examples
        except ValueError as error:
            raise UsageError(f"The run cannot be saved in {found.path}: {error}.") from None
        saved = next((example for example in reread.examples if example.name == name), None)
        if saved is None or reread.problems or recording.failing(saved) & fields.keys():
            reason = reread.problems[0].message if reread.problems else "It would not read back the same."
            raise UsageError(f"The run cannot be saved as an example. {reason}")
        if not dry_run:
            transaction.write(ChangeSet("run --save", [editor.file_change], [folder]))
    warnings = [*transaction.notes, *recording.warnings(saved)]
    for later, turn in zip(further, saved.then, strict=False):
        warnings += later.warnings(saved._replace(expected=turn.expected))
    return Saved(found.path, saved, tuple(dict.fromkeys(warnings)))


def recorded(
    request: RunRequest,
    outcomes: list[RunOutcome],
    files: Mapping[str, FileState],
    defaults: Example,
    user: UserSettings,
) -> dict[str, Any]:
    """All keys but the name, for a run in a scratch copy. Raises `UsageError` if it makes no example."""
    return _joined([*_each_turn(request, outcomes, files, defaults, user)], outcomes[-1], knows_files=True)


def _joined(turns: list["_Recording"], outcome: RunOutcome, *, knows_files: bool) -> dict[str, Any]:
    fields = dict(turns[0].fields)
    if knows_files and turns[-1].lists_all_files:
        fields["nothing_else"] = True
    if outcome.has_overlaps:
        fields["any_order"] = True
    if further := turns[1:]:
        fields["then"] = [{key: it.fields[key] for key in it.fields if key in it.keys.turn} for it in further]
    return fields


def _each_turn(
    request: RunRequest,
    outcomes: list[RunOutcome],
    files: Mapping[str, FileState] | None,
    base: Example,
    user: UserSettings,
) -> Iterator["_Recording"]:
    """The files go with the last."""
    known = known_secrets(Snapshot(), request.skill, user, request.cwd)
    for turn, outcome in zip(
        [NextTurn(request.prompt, request.context), *request.then], outcomes, strict=True
    ):
        recording = _Recording(
            dataclasses.replace(request, prompt=turn.prompt, context=turn.context),
            outcome._replace(used_network=outcomes[-1].used_network),
            files if outcome is outcomes[-1] or files is None else {},
            base,
            Secrets(known),
        )
        if turn.skill:
            recording.fields = {"skill": turn.skill, **recording.fields}
        yield recording
        base = base._replace(context=request.context)


def _replace(table: Any, fields: dict[str, Any], recording: "_Recording") -> list[str]:
    """An expectation that cannot stand beside the new one becomes a comment. Every other key stays."""
    new = next(key for key in (*OF_RESULT, "error") if key in fields)
    rivals = OF_RESULT if new == "error" else ("error", "result", "result_json")
    comments = []
    for key in [key for key in rivals if key in table and key not in fields]:
        comments += as_comment(key, table[key])
        del table[key]
    if "files_after" in fields and "files_after" in table:
        # What the author wrote of a file is often looser on purpose.
        earlier = plain(table["files_after"])
        fields["files_after"] |= {path: earlier[path] for path in earlier if recording.still_holds(path)}
    for key, value in fields.items():
        assign(table, key, value)
    return comments


class _Recording:
    def __init__(
        self,
        request: RunRequest,
        outcome: RunOutcome,
        files: Mapping[str, FileState] | None,
        base: Example,
        secrets: Secrets,
    ) -> None:
        """`base` has what the example will have without being told."""
        if outcome.error and outcome.error.phase != "action":
            raise UsageError(
                f"The run was not saved: a failure in the phase `{outcome.error.phase}` makes no example."
            )
        if not outcome.has_all_calls:
            raise UsageError("The run was not saved: it made too many calls to be judged.")
        self._replies = replies_of(outcome)
        self._request, self._outcome, self._base = request, outcome, base
        self._snapshot = Snapshot()
        self.keys = keys_for(request.skill.traits.is_skill_md)
        # In place, a command worked where the user stood. Its example will work in a folder of its own.
        stood = request.cwd if request.skill.traits.is_skill_md else None
        self._placeholders = FolderPlaceholders(self._snapshot, request.skill, stood)
        start = self._snapshot.real(start_of(self._snapshot, request))
        self._files = as_examples_name_them(files or {}, start, self._placeholders.project)
        self._given = [request.prompt, dict(request.context), self._replies, dict(request.files)]
        self._below = [
            {
                "asked": call.asked,
                "host_calls": [*call.args],
                "calls": [call.prompt, call.result, call.error],
            }[key]
            for key in OF_CALLS
            for call in calls_for(key, outcome)
        ]
        self._produced = [
            [outcome.error.message, outcome.error.stdout] if outcome.error else outcome.result,
            self._files,
        ]
        self._was_in_scratch = files is not None
        sources = Sources(self._placeholders.project, with_data=self._was_in_scratch)
        self._unstable = UnstableValues(
            self._given, sources, has_fixed_clock=(request.now or base.now) is not None
        )
        self._secrets = secrets
        self._secrets.learn_from([self._given[:3], self._produced, self._below])
        hidden = self._secrets.hidden(self._call())
        self.fields: dict[str, Any] = self._placeholders.insert(
            self._surroundings() | hidden | self._expectations()
        )
        if not fits_toml(self.fields.get("context", {})):
            self.fields["context"] = json.dumps(self.fields["context"])

    def failing(self, saved: Example) -> set[str]:
        expected = self._placeholders.expectations(saved.expected)
        expected["files_after"] = {
            path: it for path, it in expected.get("files_after", {}).items() if path in self._files
        }
        return {key for key in expected if mismatch_of(key, expected, self._outcome, self._files)}

    @property
    def lists_all_files(self) -> bool:
        return len(self.fields.get("files_after", ())) == len(self._files)

    def still_holds(self, path: str) -> bool:
        wanted = self._placeholders.expectations(self._base.expected)["files_after"][path]
        return path not in self._files or file_mismatch(path, wanted, self._files[path]) is None

    def warnings(self, saved: Example) -> Iterator[str]:
        if self._secrets.found_in([self._given[:3], self._produced, self._below]):
            yield (
                f"What looks like a secret was kept out of the file. It is `{HIDDEN}` in the call, and the "
                "expectations hold the text around it."
            )
        produced, below = self._secrets.hidden([self._produced, self._below])
        expected = [self._steady(produced), self._unstable.loosened(below)]
        left = self._unstable.first_of_each_kind(expected)
        for kind, value in (self._unstable.first_of_each_kind([produced, below]) | left).items():
            if kind in left:
                advice = (
                    "Give the example a `now`, and update it"
                    if kind == "time"
                    else f"Write `{ANY}` in its place"
                )
                yield f"The example expects the {kind} {value}, which may differ in the next run. {advice}."
            else:
                yield f"The next run will not repeat the {kind} {value}, so `{ANY}` stands for it."
        for call in calls_for("calls", self._outcome):
            if call.was_cut_short:
                yield f"`{call.skill}` had not ended when the run did. Is an `await` missing?"
        error = self._outcome.error
        if self._outcome.engine == "shell" and not self._was_in_scratch:
            yield "This ran in your folder. Its example has only the files that it names, so test it."
        elif error and re.search(r"No such file|ENOENT", error.stderr):
            yield "The example expects a file to be missing. If it should be there, give it under `files`."
        if not self.lists_all_files:
            listed = len(self.fields.get("files_after", ()))
            yield f"Of {len(self._files):,} files that changed, the example sees only {listed:,}."
        meant = request_for(self._snapshot, self._request.skill, saved)
        unused = [
            key
            for key in ("context", "attachments", "setup", "fixtures", "files", "env", "now", "then")
            if getattr(meant, key) and not getattr(self._request, key)
        ]
        if unused:
            yield f"The example has {_listed(unused)}, which this run did not use. Test it."
        if failing := self.failing(saved):
            yield f"The example keeps its {_listed(sorted(failing))}, which this run does not satisfy."

    def _steady(self, value: Any) -> Any:
        """For a result or a file. `now` fixes a time, and in place an id may be from the data."""
        return self._unstable.loosened(value, times=False) if self._was_in_scratch else value

    def _surroundings(self) -> dict[str, Any]:
        """The keys that make a test run as this run did."""
        request, base, folder = self._request, self._base, self._request.skill.folder
        start, working = _folders(self._snapshot, request)
        base_start = os.path.normpath(base.start_dir or ".").replace(os.sep, "/")
        usual = request_for(self._snapshot, request.skill, base)
        setup = [paths.relative(path, folder) for path in request.setup or ()]
        chosen = {
            "setup": request.setup not in (None, usual.setup) and (setup[0] if len(setup) == 1 else setup),
            "start_dir": start != base_start and start,
            "working_dir": working != (base.working_dir or start) and working,
            "fixtures": request.fixtures != usual.fixtures
            and {path: paths.relative(source, folder) for path, source in request.fixtures.items()},
            "files": request.files != usual.files and dict(request.files),
            "env": request.env != usual.env
            and {name: False if it is None else it for name, it in request.env.items()},
            "now": request.now != usual.now
            and request.now is not None
            and datetime.fromtimestamp(request.now, UTC),
            "drafted": request.is_drafted and not base.drafted,
            "network": self._outcome.used_network and not base.network,
            "runtime": request.runtime != base.runtime and request.runtime,
            "engine": request.engine != base.engine and request.engine,
            "model": request.model_name != base.model and request.model_name,
            "timeout": request.timeout != base.timeout and request.timeout,
        }
        return {key: it for key, it in chosen.items() if key in self.keys.example and (it or it == [])}

    def _call(self) -> dict[str, Any]:
        request = self._request
        fields: dict[str, Any] = {self.keys.call: request.prompt}
        if request.context and request.context != self._placeholders.expand(self._base.context):
            fields["context"] = dict(request.context)
        if request.attachments:
            fields["attachments"] = [
                paths.relative(path, request.skill.folder) for path in request.attachments
            ]
        if self._replies or self._base.replies:
            fields["replies"] = self._replies
        return fields

    def _expectations(self) -> dict[str, Any]:
        outcome, observed = self._outcome, Observed(self._secrets, self._placeholders, self._unstable)
        # A key that the author chose is kept, if it can say the same.
        chosen = next((key for key in ("result", "result_json") if key in self._base.expected), None)
        fields = observed.ending(self._steady(outcome.result), outcome.error, chosen)
        for key in OF_CALLS:
            if (calls := calls_for(key, outcome)) or key in self._base.expected:
                fields[key] = [observed.entry(key, call) for call in calls]
        if listed := [path for path in self._files if not self._secrets.found_in(path)][:_MOST_FILES]:
            fields["files_after"] = {
                path: observed.file(self._steady(self._files[path]), briefly=at >= _WHOLE_FILES)
                for at, path in enumerate(listed)
            }
        return fields


def _folders(snapshot: Snapshot, request: RunRequest) -> tuple[str, str]:
    """The start folder and the working folder, from the usual one."""
    project = snapshot.real(project_root(snapshot, request.skill))
    if request.skill.traits.is_skill_md:
        usual_sources = read_examples(snapshot, request.skill).defaults.fixtures.values()
        for source in set(request.fixtures.values()) - set(usual_sources):
            if not paths.is_within(snapshot.real(source), project):
                raise UsageError(
                    f"This run cannot be saved: its input {source} lies outside the project, so a test "
                    f"could not repeat it. Put it in {project}."
                )
        return os.curdir, os.curdir
    usual = snapshot.real(usual_start(snapshot, request.skill))
    start = snapshot.real(request.start_dir) if request.start_dir else usual
    working = snapshot.real(request.cwd) if request.cwd else start
    for role, folder in (("start", start), ("working", working)):
        if not paths.is_within(folder, project):
            raise UsageError(
                f"This run cannot be saved: its {role} folder, {folder}, lies outside the project, so a "
                f"test could not repeat it. Use a folder in {project}."
            )
    return paths.relative(start, usual), paths.relative(working, usual)


def _listed(keys: list[str]) -> str:
    return ", ".join(f"`{key}`" for key in keys)
