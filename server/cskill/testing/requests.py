"""The run that an example describes."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from cskill.base.errors import UsageError
from cskill.base.nested import with_each_text
from cskill.base.text import did_you_mean
from cskill.execution.request import CannotRun, NextTurn, Recogniser, RunRequest
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings
from cskill.skills.discovery import example_start, project_root
from cskill.skills.examples import Example, Turn, with_defaults_checked
from cskill.skills.model import Skill
from cskill.testing.expectations import whole_or_parts_mismatch


class FolderPlaceholders:
    """Stands words in for the folders that differ from one machine to the next."""

    def __init__(self, snapshot: Snapshot, skill: Skill, start: str | None = None) -> None:
        """`start` is for a command that ran elsewhere than its example will."""
        self.project = snapshot.real(project_root(snapshot, skill))
        self._folders = {
            **({"{{cskill.skill}}": snapshot.real(skill.folder)} if skill.traits.is_skill_md else {}),
            "{{cskill.start}}": snapshot.real(start or example_start(snapshot, skill)),
            "{{cskill.project}}": self.project,
        }

    def insert(self, value: Any) -> Any:
        def in_text(text: str) -> str:
            for word, folder in self._folders.items():
                if folder != os.path.dirname(folder):
                    text = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w-]|\.\w)", word, text)
            return text

        return with_each_text(value, in_text)

    def expand(self, value: Any, *, is_pattern: bool = False) -> Any:
        def in_text(text: str) -> str:
            for word, folder in self._folders.items():
                text = text.replace(word, re.escape(folder) if is_pattern else folder)
            return text

        return with_each_text(value, in_text)

    def expectations(self, expected: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self._expectation(key, wanted) for key, wanted in expected.items()}

    def _expectation(self, key: str, wanted: Any) -> Any:
        def entry(it: Any) -> Any:
            return self.expectations(it) if isinstance(it, dict) else self.expand(it)

        if key == "files_after":
            return {self.expand(path): entry(it) for path, it in wanted.items()}
        if key in ("calls", "asked"):
            return [entry(it) for it in wanted]
        return entry(wanted) if key == "prompt" else self.expand(wanted, is_pattern=key == "matches")


def request_for(snapshot: Snapshot, skill: Skill, example: Example, **options: Any) -> RunRequest:
    """`options` are further fields of the request. They win, unless they are None."""
    start, placeholders = example_start(snapshot, skill), FolderPlaceholders(snapshot, skill)
    expand = placeholders.expand
    with_defaults_checked(snapshot, project_settings(snapshot, skill.folder)).valid(start)

    def folder(relative: str | None) -> str | None:
        return relative and os.path.normpath(os.path.join(start, relative))

    def recognisers(turn: Turn) -> list[Recogniser]:
        asked = placeholders.expectations(turn.expected).get("asked", ()) if example.any_order else ()
        return [partial(_is_expected, entry) for entry in asked]

    described: dict[str, Any] = {
        "prompt": expand(example.prompt),
        "context": expand(example.context),
        "replies": expand(example.replies),
        "recognisers": recognisers(example.turns[0]),
        "attachments": example.attachments,
        "timeout": example.timeout,
        "start_dir": folder(example.start_dir),
        "cwd": folder(example.working_dir),
        "runtime": example.runtime,
        "engine": example.engine,
        "model_name": example.model,
        "setup": example.setup,
        "fixtures": {expand(path): source for path, source in example.fixtures.items()},
        "files": expand(example.files),
        "env": expand(example.env),
        "now": example.now,
        "network": bool(example.network),
        "is_drafted": example.drafted,
        "then": [
            expand(NextTurn(turn.prompt, turn.context, turn.skill, turn.replies, recognisers(turn)))
            for turn in example.then
        ],
    }
    return RunRequest(
        skill, **described | {key: value for key, value in options.items() if value is not None}
    )


def _is_expected(entry: Any, text: str) -> bool:
    return whole_or_parts_mismatch(entry, text, "") is None


def example_named(examples: Sequence[Example], name: str) -> Example:
    for example in examples:
        if example.name == name:
            return example
    hint = did_you_mean(name, [example.name for example in examples])
    raise UsageError(f"There is no example called `{name}`, or it is malformed.{hint}")


def prepare_in_place(request: RunRequest) -> None:
    """Raises `CannotRun` for a run that would overwrite the user's files."""
    if request.is_drafted:
        raise CannotRun(
            "This example cannot run in place, as cskill chose what it runs. "
            "If that is safe for your files, remove its `drafted = true`."
        )
    if request.fixtures or request.files:
        key = "fixtures" if request.fixtures else "files"
        raise CannotRun(
            f"This example cannot run in place: its `{key}` would overwrite the project's own files."
        )
    for folder in filter(None, (request.start_dir, request.cwd)):
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise CannotRun(f"Cannot make the folder {folder}: {error.strerror}.") from None
