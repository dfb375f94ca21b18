"""Writes what a run did as the expectations that say so. Secrets stay out."""

import re
from typing import Any

from cskill.base.nested import with_each_text
from cskill.execution.outcome import Call, Failure
from cskill.secrets.finder import Secrets
from cskill.testing.examples_editor import fits_toml, json_text
from cskill.testing.expectations import FileState, as_text, digest, parsed_if_json
from cskill.testing.requests import FolderPlaceholders
from cskill.testing.unstable_values import UnstableValues
from cskill.testing.wildcards import ANY

_LONGEST_TEXT, _LONGEST_BRIEF_TEXT = 20_000, 100
"""A longer one is known by its digest, which is as exact but shows no diff."""


class Observed:
    def __init__(
        self,
        secrets: Secrets,
        placeholders: FolderPlaceholders,
        unstable: UnstableValues,
        *,
        hides_secrets: bool = True,
    ) -> None:
        self._secrets = secrets
        self._placeholders = placeholders
        self._unstable = unstable
        self._hides_secrets = hides_secrets

    def ending(self, result: Any, failure: Failure | None, key: str | None = None) -> dict[str, Any]:
        """By `key`, if that can say it."""
        if failure:
            parts = self._secrets.text_around(failure.message)
            printed = self.ending(failure.stdout, None, key) if failure.stdout else {}
            return {"error": max(parts, key=len, default=failure.name or True), **printed}
        if self._secrets.found_in(result):
            return self._around_secrets(as_text(result))
        return result_field(result, key)

    def entry(self, key: str, call: Call) -> Any:
        """For `calls`, `asked` or `host_calls`."""
        if key == "asked":
            return self.passed_text(call.asked or "")
        if key == "host_calls":
            args = self.loosened(list(call.args))
            return {"name": call.name, "args": args if fits_toml(args) else json_text(args)}
        entry = {"skill": call.skill, "prompt": self.passed_text(call.prompt)}
        if call.failure:
            parts = self.loosened(call.failure.headline).split(ANY)
            return entry | {"error": max(parts, key=len) or True}
        if call.was_cut_short:
            return entry
        short = self.passed_text(as_text(call.result))
        return entry | (
            short if isinstance(short, dict) else result_field(self.loosened(call.result), "result")
        )

    def passed_text(self, text: str) -> Any:
        return self._or_digest(self.loosened(text), _LONGEST_TEXT)

    def loosened(self, value: Any) -> Any:
        """For what is passed along within a run. A time or a token there must not fail every later one."""

        def without_secrets(text: str) -> str:
            return self._secrets.replaced(text, lambda secret: re.sub(r".+", ANY, secret))

        return self._unstable.loosened(
            with_each_text(value, without_secrets) if self._hides_secrets else value
        )

    def file(self, state: FileState, *, briefly: bool = False) -> Any:
        if isinstance(state, bool):
            return state
        longest = _LONGEST_BRIEF_TEXT if briefly else _LONGEST_TEXT
        return (
            self._around_secrets(state) if self._secrets.found_in(state) else self._or_digest(state, longest)
        )

    def _or_digest(self, text: str, longest: int) -> Any:
        # A digest has no room for a wildcard, nor for the project's folder, which differs between machines.
        is_literal = ANY not in text and self._placeholders.insert(text) == text
        return (
            {"sha256": digest(text)} if is_literal and (len(text) > longest or not fits_toml(text)) else text
        )

    def _around_secrets(self, text: str) -> dict[str, Any]:
        return {"contains": parts} if (parts := self._secrets.text_around(text)) else {"matches": "."}


def result_field(result: Any, key: str | None) -> dict[str, Any]:
    """The key and the value that expect exactly this result; by this key, if it can."""
    if key != "result_json" and fits_toml(result) and (key or isinstance(result, str)):
        return {"result": result}
    return {"result_json": json_text(parsed_if_json(result) if key == "result_json" else result)}
