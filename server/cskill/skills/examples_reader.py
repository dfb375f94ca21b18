"""Turns a parsed `examples.toml` into examples, and names each mistake where it stands."""

import os
import re
from collections.abc import Mapping
from typing import Any

from cskill import contract
from cskill.base import paths
from cskill.base.text import Span, did_you_mean, full_stop
from cskill.files.snapshot import Snapshot
from cskill.settings.project import ProjectSettings, SettingsProblem, project_settings
from cskill.settings.toml_layout import KeyPath, Layout
from cskill.skills.discovery import example_start, project_root, takes_commands
from cskill.skills.example_keys import (
    EXPECTATIONS,
    FOR_COMMANDS,
    FOR_PROMPTS,
    KeySet,
    keys_for,
    result_beside_error,
)
from cskill.skills.example_values import ExampleKey, FaultWithin
from cskill.skills.examples import Example, ExampleProblem, Examples, Turn
from cskill.skills.model import Skill

Values = dict[str, Any]


def project_defaults(snapshot: Snapshot, settings: ProjectSettings) -> tuple[Values, list[SettingsProblem]]:
    """The sound keys of `[test.defaults]`, and what is wrong with the others."""
    if not settings.path or not settings.example_defaults:
        return {}, []
    reader = _TableReader(settings.path, settings.text, snapshot)
    values = reader.values(
        settings.example_defaults, ("test", "defaults"), FOR_PROMPTS.defaults, "`[test.defaults]`"
    )
    return values, [SettingsProblem(message, span.line) for message, span in reader.problems]


class _TableReader:
    def __init__(self, path: str, text: str, snapshot: Snapshot | None) -> None:
        """With a snapshot, the files that a table names must exist."""
        self._path = path
        self._layout = Layout(text)
        self._snapshot = snapshot
        self._keys = FOR_PROMPTS
        self.problems: list[ExampleProblem] = []

    def _complain(self, message: str, place: KeyPath) -> None:
        self.problems.append(ExampleProblem(message, self._layout.span_of(place)))

    def values(
        self, table: Mapping[str, Any], place: KeyPath, keys: Mapping[str, ExampleKey], what: str
    ) -> Values:
        values: Values = {}
        for key, value in table.items():
            if key not in keys:
                self._complain(f"{what} has no key `{key}`.{_hint(key, keys, self._keys)}", (*place, key))
                continue
            try:
                values[key] = self._with_sources(key, keys[key].read(value))
            except ValueError as error:
                within = error.place if isinstance(error, FaultWithin) else ()
                self._complain(full_stop(f"`{key}` {error}"), (*place, key, *within))
        return values

    def _with_sources(self, key: str, value: Any) -> Any:
        """Makes absolute the paths that lead from this file."""
        if key == "attachments":
            return tuple(map(self._absolute, value))
        if key == "setup":
            if not all(path.endswith(contract.CODE_SUFFIXES) for path in value):
                raise ValueError("must name a JavaScript or Python module")
            return tuple(map(self._existing, value))
        if key == "fixtures":
            return {path: self._existing(source, path) for path, source in value.items()}
        return value

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(self._path), path))

    def _existing(self, written: str, *place: str) -> str:
        path = self._absolute(written)
        if self._snapshot and self._snapshot.kind(path) is None:
            raise FaultWithin(f"names {written}, which does not exist. It is relative to this file", *place)
        return path


class ExamplesReader(_TableReader):
    def __init__(self, path: str, text: str, owner: tuple[Snapshot, Skill] | None) -> None:
        super().__init__(path, text, owner[0] if owner else None)
        self._owner = owner
        self._keys = keys_for(takes_commands(self._snapshot or Snapshot(), os.path.dirname(path)))
        self._skill_names: list[tuple[str, Span]] = []

    def read(self, document: Values) -> Examples:
        if document.get("version", 1) != 1:
            self._complain("This cskill reads `version = 1` only. Upgrade cskill.", ("version",))
            return Examples(self._path, problems=tuple(self.problems))
        tables = self._tables(document, (), "example", "Each example starts with `[[example]]`")
        for key in document:
            if key in self._keys.example:
                self._complain(f"`{key}` belongs below an `[[example]]` line.", (key,))
            elif key == "then":
                self._complain("A further turn starts with `[[example.then]]`.", (key,))
            elif key not in ("example", "defaults", "version"):
                hint = did_you_mean(key, ["defaults"]) or " Each example starts with `[[example]]`."
                self._complain(f"`{key}` means nothing here.{hint}", (key,))
        known = len(self.problems)
        defaults = self._defaults(document.get("defaults", {}))
        has_sound_defaults = len(self.problems) == known
        examples: dict[str, Example] = {}
        for number, table in enumerate(tables):
            example = self._example(number, table, defaults)
            if example and example.name in examples:
                message = f"Another example is already called `{example.name}`."
                self._complain(message, ("example", number, "name"))
            elif example:
                examples[example.name] = example
        return Examples(
            self._path,
            tuple(examples.values()) if has_sound_defaults else (),
            tuple(dict.fromkeys(self.problems)),
            Example("", "", {}, **defaults),
            tuple(self._skill_names),
        )

    def _tables(self, parent: Values, place: KeyPath, key: str, how: str) -> list[Values]:
        tables = parent.get(key, [])
        if isinstance(tables, list) and all(isinstance(table, dict) for table in tables):
            return tables
        self._complain(f"{how}, in double brackets.", (*place, key))
        return []

    def _defaults(self, table: Any) -> Values:
        if not isinstance(table, dict):
            self._complain("Write `[defaults]`, in single brackets, above its keys.", ("defaults",))
            return {}
        snapshot = self._snapshot or Snapshot()
        shared, _ = project_defaults(snapshot, project_settings(snapshot, os.path.dirname(self._path)))
        shared = {key: shared[key] for key in shared if key in self._keys.defaults}
        defaults = _merged(shared, self.values(table, ("defaults",), self._keys.defaults, "`[defaults]`"))
        self._require_inside(defaults, ("defaults",), defaults.get("start_dir"))
        return defaults

    def _example(self, number: int, table: Values, defaults: Values) -> Example | None:
        known, place = len(self.problems), ("example", number)
        own = {key: value for key, value in table.items() if key != "then"}
        further = self._tables(table, place, "then", "A further turn starts with `[[example.then]]`")
        values = self._call(own, place, self._keys.example, "example", may_lead=bool(further))
        start_dir = values.get("start_dir", defaults.get("start_dir"))
        # Another start folder gives the paths of the defaults another meaning.
        self._require_inside(_merged(defaults, values) if "start_dir" in values else values, place, start_dir)
        values = _merged(defaults, values)
        turns = []
        for at, turn in enumerate(further):
            turn = self._call(
                turn, (*place, "then", at), self._keys.turn, "turn", may_lead=at + 1 < len(further)
            )
            self._require_inside(turn, (*place, "then", at), start_dir)
            turns.append(_merged({"context": values.get("context", {})}, turn))
        if len(self.problems) > known:
            return None
        return Example(
            **_with_expected(values),
            span=self._layout.span_of(place),
            then=tuple(
                Turn(**_with_expected(turn), span=self._layout.span_of((*place, "then", at)))
                for at, turn in enumerate(turns)
            ),
            number=number,
        )

    def _call(
        self, table: Values, place: KeyPath, keys: Mapping[str, ExampleKey], noun: str, *, may_lead: bool
    ) -> Values:
        """A call that leads up to a further turn need not expect anything."""
        known = len(self.problems)
        values = self.values(table, place, keys, "An example" if noun == "example" else f"A {noun}")
        # A misspelt key is also a missing one, and one message is enough.
        if len(self.problems) == known and (gap := _what_is_missing(values, keys, may_lead)):
            self._complain(f"This {noun} {gap}", place)
        if "command" in values:
            values["prompt"] = values.pop("command")
        for at, call in enumerate(values.get("calls", ())):
            # To call a skill that is not there is one way to fail.
            if "error" not in call:
                self._skill_names.append(
                    (call["skill"], self._layout.span_of((*place, "calls", at, "skill")))
                )
        if "skill" in values:
            self._skill_names.append((values["skill"], self._layout.span_of((*place, "skill"))))
        return values

    def _require_inside(self, values: Values, place: KeyPath, start_dir: str | None) -> None:
        """A scratch copy holds the project, and nothing around it."""
        keys = [key for key in ("fixtures", "files", "files_after") if values.get(key)]
        if not self._owner or not keys:
            return
        snapshot, skill = self._owner
        start = os.path.normpath(os.path.join(example_start(snapshot, skill), start_dir or ""))
        project = start if skill.traits.is_skill_md else project_root(snapshot, skill)
        top = "working folder" if skill.traits.is_skill_md else "project"
        for key in keys:
            for written in values[key]:
                path = os.path.normpath(os.path.join(start, written))
                is_inside = paths.is_within(path, start) or paths.is_within(path, project)
                if not is_inside or (written.startswith("~/") and ".." in re.split(r"[/\\]", written)):
                    message = f"`{key}` has `{written}`, which leaves the scratch copy of the {top}."
                    self._complain(message, (*place, key, written))
                elif paths.is_within(skill.folder, path) and key != "files_after":
                    message = f"`{key}` has `{written}`, which would replace the skill itself."
                    self._complain(message, (*place, key, written))


def _hint(key: str, keys: Mapping[str, ExampleKey], of_file: KeySet) -> str:
    if key in of_file.example:
        return " It belongs directly below `[[example]]`."
    if key in of_file.turn:
        return " It belongs below `[[example.then]]`."
    if key == "prompt":
        return " A SKILL.md skill takes a `command`."
    if key == FOR_COMMANDS.call:
        return " That is for a SKILL.md skill. This one takes a `prompt`."
    return did_you_mean(key, list(keys)) or f" The keys are {', '.join(keys)}."


def _what_is_missing(values: Values, keys: Mapping[str, ExampleKey], may_lead: bool) -> str | None:
    for key in ("name", "prompt", "command"):
        if key in keys and key not in values:
            return f"has no `{key}`."
    if not may_lead and not any(key in values for key in EXPECTATIONS):
        return f"expects nothing. Give it one of {', '.join(key for key in EXPECTATIONS if key in keys)}."
    conflict = None if "command" in keys else result_beside_error(values)
    return conflict and f"{conflict}."


def _merged(defaults: Values, own: Values) -> Values:
    """Tables are joined, key by key."""
    both = {key: defaults[key] | own[key] for key in defaults if key in own and isinstance(own[key], dict)}
    return defaults | own | both


def _with_expected(values: Values) -> Values:
    others = {key: value for key, value in values.items() if key not in EXPECTATIONS}
    return others | {"expected": {key: values[key] for key in EXPECTATIONS if key in values}}
