"""`examples.toml`: prompts with the outcome that each should have."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cskill.settings.toml import TomlProblem, parse_toml, toml_text
from cskill.skill import contract
from cskill.skill.examples_layout import Layout, Table
from cskill.skill.model import Skill
from cskill.text import FILE_START, LineIndex, Span, did_you_mean
from cskill.workspace.disk import Unreadable
from cskill.workspace.snapshot import Snapshot

EXPECTATIONS = ("result", "result_json", "contains", "matches", "error")
KEYS = ("name", "prompt", *EXPECTATIONS, "context", "replies", "attachments", "timeout")
MAX_SIZE = 8 * 1024 * 1024
_MAX_NESTING = 100


class Example(NamedTuple):
    name: str
    prompt: str
    expected: Mapping[str, Any]
    """By key of `EXPECTATIONS`. `result_json` is parsed, and `contains` is always a list."""
    context: Mapping[str, Any] = {}
    replies: tuple[str, ...] | None = None
    attachments: tuple[str, ...] = ()
    """Absolute paths."""
    timeout: float | None = None
    span: Span = FILE_START
    """Its `[[example]]` header."""


class Problem(NamedTuple):
    message: str
    span: Span


class Examples(NamedTuple):
    path: str
    examples: tuple[Example, ...] = ()
    """The sound ones. An example with a problem is left out."""
    problems: tuple[Problem, ...] = ()


def read_examples(snapshot: Snapshot, skill: Skill) -> Examples:
    path = skill.path(contract.EXAMPLES)

    def read() -> Examples:
        if snapshot.kind(path) is not None:
            return parse_examples(path, snapshot.read(path))
        # A disk that ignores letter case reads `Examples.toml`, so every disk does.
        for name in sorted(snapshot.names(skill.folder)):
            if name.lower() == contract.EXAMPLES:
                return parse_examples(skill.path(name), snapshot.read(skill.path(name)))
        return Examples(path)

    return snapshot.memo(("examples", path), read)


def parse_examples(path: str, data: bytes | Unreadable) -> Examples:
    if isinstance(data, Unreadable) or len(data) > MAX_SIZE:
        reason = data.reason if isinstance(data, Unreadable) else f"it is over {MAX_SIZE >> 20} MB"
        return Examples(path, problems=(Problem(f"Cannot read the examples: {reason}.", FILE_START),))
    text = toml_text(data)
    document = parse_toml(text)
    if isinstance(document, TomlProblem):
        line = LineIndex(text).line_span(document.line)
        span = line._replace(column=document.column) if document.column < line.end_column else line
        return Examples(path, problems=(Problem(f"This is not valid TOML. {document.message}.", span),))
    return _Reader(path, Layout(text)).read(document)


def parse_json(text: str) -> Any:
    """As strict as JavaScript's `JSON.parse`. Raises `ValueError`."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


class _Reader:
    def __init__(self, path: str, layout: Layout) -> None:
        self._path = path
        self._layout = layout
        self._problems: list[Problem] = []

    def read(self, document: dict[str, Any]) -> Examples:
        if document.get("version", 1) != 1:
            message = "This cskill reads `version = 1` only. Upgrade cskill."
            return Examples(self._path, problems=(Problem(message, self._layout.top.span_of("version")),))
        tables = document.get("example", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            self._complain("Each example starts with `[[example]]`, in double brackets.", "example")
            tables = []
        for key in document:
            if key in KEYS:
                self._complain(f"`{key}` belongs below an `[[example]]` line.", key)
            elif key not in ("example", "version"):
                self._complain(f"`{key}` means nothing here. Each example starts with `[[example]]`.", key)
        examples: dict[str, Example] = {}
        for number, table in enumerate(tables):
            place = self._layout.example(number)
            example = self._example(table, place)
            if example and example.name in examples:
                self._complain(f"Another example is already called `{example.name}`.", "name", place)
            elif example:
                examples[example.name] = example
        return Examples(self._path, tuple(examples.values()), tuple(self._problems))

    def _complain(self, message: str, key: str, place: Table | None = None) -> None:
        self._problems.append(Problem(message, (place or self._layout.top).span_of(key)))

    def _example(self, table: dict[str, Any], place: Table) -> Example | None:
        known = len(self._problems)
        values: dict[str, Any] = {}
        for key, value in table.items():
            if key not in KEYS:
                hint = did_you_mean(key, KEYS) or f" The keys are {', '.join(KEYS)}."
                self._complain(f"An example has no key `{key}`.{hint}", key, place)
                continue
            try:
                values[key] = _value_of(key, value)
            except ValueError as error:
                self._complain(f"`{key}` {error}.", key, place)
        # A misspelt key is also a missing one, and one message is enough.
        if len(self._problems) == known and (gap := _what_is_missing(values)):
            self._complain(gap, "", place)
        if len(self._problems) > known:
            return None
        folder = os.path.dirname(self._path)
        return Example(
            name=values["name"],
            prompt=values["prompt"],
            expected={key: values[key] for key in EXPECTATIONS if key in values},
            context=values.get("context", {}),
            replies=tuple(values["replies"]) if "replies" in values else None,
            attachments=tuple(
                os.path.normpath(os.path.join(folder, file)) for file in values.get("attachments", ())
            ),
            timeout=values.get("timeout"),
            span=place.header,
        )


def _what_is_missing(values: dict[str, Any]) -> str | None:
    for key in ("name", "prompt"):
        if key not in values:
            return f"This example has no `{key}`."
    expected = [key for key in EXPECTATIONS if key in values]
    if not expected:
        return f"This example expects nothing. Give it one of {', '.join(EXPECTATIONS)}."
    if "error" in expected and len(expected) > 1:
        return f"This example expects both `{expected[0]}` and `error`, but a run has only one of them."
    return None


def _value_of(key: str, value: Any) -> Any:
    """The value as it is used. A `ValueError` completes a sentence that starts with the key."""
    if key in ("result_json", "context") and isinstance(value, str):
        try:
            value = parse_json(value)
        except ValueError as error:
            raise ValueError(f"is a string, so it must hold JSON: {error}") from None
    elif key == "contains" and isinstance(value, str):
        value = [value]
    _require_json(value, _MAX_NESTING)
    if key in ("name", "prompt", "matches") and not isinstance(value, str):
        raise ValueError("must be a string, in quotes")
    if key == "name" and not value.strip():
        raise ValueError("must not be empty")
    if key == "context" and not isinstance(value, dict):
        raise ValueError('must be a table, such as { tenant = "a" }')
    if key == "error" and not (value is True or isinstance(value, str)):
        raise ValueError("must be a part of the expected message, or true for any failure")
    if key == "timeout" and not (type(value) in (int, float) and 0 < value < 1e9):
        raise ValueError("must be a positive number of seconds")
    if key in ("contains", "replies", "attachments") and not (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    ):
        raise ValueError('must be a list of strings, such as ["a", "b"]')
    if key == "matches":
        try:
            re.compile(value)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"is not a valid regular expression: {error}") from None
    return value


def _require_json(value: Any, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"is nested more than {_MAX_NESTING} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            _require_json(item, levels - 1)
    elif not (
        value is None or isinstance(value, str | int) or (isinstance(value, float) and value - value == 0)
    ):
        raise ValueError(f"holds {value}, which JSON cannot express. Put it in quotes")
