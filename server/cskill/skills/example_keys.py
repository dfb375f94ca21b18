"""The keys of `examples.toml`: what each means, where it may stand, and which values it takes.

A reader returns the value as it is used. Its `ValueError` completes a sentence that starts with the key.
"""

import json
import os
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from cskill import contract
from cskill.base.strict_json import parse_json
from cskill.base.text import did_you_mean, full_stop
from cskill.contract.profiles import RUNTIMES

_MAX_NESTING = 100
FINAL_ANSWER = "final_answer"
"""The tool with which a planner ends its turn."""


class ExampleKey(NamedTuple):
    read: Callable[[Any], Any]
    meaning: str


class FaultWithin(ValueError):
    """A fault in one entry of a key's table or list."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


def _json(value: Any, levels: int = _MAX_NESTING) -> Any:
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"is nested more than {_MAX_NESTING} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            _json(item, levels - 1)
    elif not (
        value is None or isinstance(value, str | int) or (isinstance(value, float) and value - value == 0)
    ):
        raise ValueError(f"holds {value}, which JSON cannot express. Put it in quotes")
    return value


def _json_or_its_text(value: Any) -> Any:
    try:
        parsed = parse_json(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f"is a string, so it must hold JSON: {error}") from None
    return _json(parsed)


def _text(value: Any) -> str:
    if not isinstance(_json(value), str):
        raise ValueError("must be a string, in quotes")
    return str(value)


def _name(value: Any) -> str:
    if not _text(value).strip():
        raise ValueError("must not be empty")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    if not (isinstance(_json(value), list) and all(isinstance(item, str) for item in value)):
        raise ValueError('must be a list of strings, such as ["a", "b"]')
    return tuple(value)


def _text_or_texts(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(_texts(value))


def _paths(value: Any) -> list[str]:
    written = _text_or_texts(value)
    if not all(path.strip() and "\0" not in path for path in written):
        raise ValueError("must be a path")
    return written


def _choice(choices: Collection[str]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return value

    return read


def _is_relative(path: str) -> bool:
    """On every system, as the file is shared."""
    return not re.match(r"[/\\]|[A-Za-z]:", path) and "\0" not in path


def _folder(value: Any) -> str:
    if os.path.isabs(_text(value)) or "\0" in value:
        raise ValueError("must be a relative path, from the folder that holds `skills/`")
    return str(value)


def _context(value: Any) -> dict[str, Any]:
    if not isinstance(context := _json_or_its_text(value), dict):
        raise ValueError('must be a table, such as { tenant = "a" }')
    return context


def _part_of_json(value: Any) -> Any:
    if not isinstance(part := _json_or_its_text(value), dict | list):
        raise ValueError("must be a table, such as { ok = true }")
    return part


def _error(value: Any) -> str | bool:
    if value is not True and not isinstance(value, str):
        raise ValueError("must be a part of the expected message, or true for any failure")
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false, without quotes")
    return value


def _seconds(value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < 1e9:
        raise ValueError("must be a positive number of seconds")
    seconds: float = value
    return seconds


def _pattern(value: Any) -> str:
    try:
        re.compile(_text(value))
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a valid regular expression: {error}") from None
    return str(value)


def _moment(value: Any) -> float:
    """Seconds since 1970. With no offset it is UTC, so that it means the same on every machine."""
    from datetime import UTC, date, datetime

    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise ValueError("must be a date and time, such as 2026-04-05T09:00:00Z") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def planner_reply(tool: str, prompt: str) -> str:
    """A loop planner's choice. It names the prompt twice, as library versions read different keys."""
    return json.dumps({"tool": tool, "prompt": prompt, "toolPrompt": prompt}, ensure_ascii=False)


def _replies(value: Any) -> tuple[str, ...]:
    forms = 'must be a list of strings, or of { call = "skill", prompt = "…" } and { answer = "…" }'
    if not isinstance(_json(value), list):
        raise ValueError(forms)
    replies = []
    for number, reply in enumerate(value):
        match reply:
            case str():
                replies.append(reply)
            case {"answer": str(answer), **rest} if not rest:
                replies.append(planner_reply(FINAL_ANSWER, answer))
            case {"call": str(tool), **rest} if rest.keys() <= {"prompt"}:
                prompt = rest.get("prompt", "")
                replies.append(planner_reply(tool, prompt if isinstance(prompt, str) else json.dumps(prompt)))
            case _:
                raise FaultWithin(forms, number)
    return tuple(replies)


def _variables(value: Any) -> dict[str, str | None]:
    if not isinstance(value, dict):
        raise ValueError('must be a table, such as { REGION = "eu" }')
    for name, text in value.items():
        if not name or "=" in name or "\0" in f"{name}{text}":
            raise FaultWithin(f"has `{name}`, which cannot be a variable", name)
        if not isinstance(text, str) and text is not False:
            raise FaultWithin(f"needs a string for `{name}`, in quotes, or false to unset it", name)
    return {name: None if text is False else text for name, text in value.items()}


def _by_path(read: Callable[[Any], Any], sample: str) -> Callable[[Any], dict[str, Any]]:
    def read_table(value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValueError(f"must be a table, such as {sample}")
        table = {}
        for path, item in value.items():
            if not path or not _is_relative(path):
                raise FaultWithin(f"has `{path}`, which is no relative path from the start folder", path)
            try:
                table[path] = read(item)
            except ValueError as error:
                # An unquoted `a.md` is the key `md` of a table `a`.
                is_dotted = isinstance(item, dict) and "." not in path
                advice = " A path with a dot needs quotes" if is_dotted else ""
                raise FaultWithin(full_stop(f"has `{path}`, which {error}") + advice, path) from None
        return table

    return read_table


def _source(value: Any) -> str:
    return _paths(_text(value))[0]


def _file_expectation(value: Any) -> str | bool | dict[str, Any]:
    if isinstance(value, str | bool):
        return value
    if not value or not isinstance(value, dict):
        raise ValueError(f"must be the whole text, true, false, or a table of {', '.join(OF_TEXT)}")
    read = {}
    for key, item in value.items():
        if key not in OF_TEXT:
            hint = did_you_mean(key, list(OF_TEXT))
            raise ValueError(f"has no key `{key}`.{hint or ' The keys are ' + ', '.join(OF_TEXT)}")
        try:
            read[key] = OF_TEXT[key].read(item)
        except ValueError as error:
            raise ValueError(f"has a `{key}` that {error}") from None
    return read


OF_TEXT = {
    "contains": ExampleKey(_text_or_texts, "A string, or a list of strings, that the text contains."),
    "not_contains": ExampleKey(_text_or_texts, "A string, or a list of strings, that the text lacks."),
    "matches": ExampleKey(_pattern, "A Python regular expression that is found in the text."),
}
OF_RESULT = {
    "result": ExampleKey(_json, "The result equals this value."),
    "result_json": ExampleKey(_json_or_its_text, "The result equals this JSON, in any key order."),
    "result_has": ExampleKey(_part_of_json, "Like `result_json`, but other keys may be there too."),
    **OF_TEXT,
}
EXPECTATIONS = {
    **OF_RESULT,
    "error": ExampleKey(_error, "The run fails. Give a part of the message, a phase, or `true`."),
    "calls": ExampleKey(
        lambda value: list(_texts(value)), "All the skills that ran below this one, in order, by folder name."
    ),
    "files_after": ExampleKey(
        _by_path(_file_expectation, '{ "data/a.md" = { contains = "closed" } }'),
        "For each path: its whole text, `true`, `false`, or a table of `contains`, "
        "`not_contains`, `matches`.",
    ),
}
_CALL = {
    "prompt": ExampleKey(_text, "What the skill gets as `promptText`."),
    "context": ExampleKey(_context, "The context object: a table, or JSON text."),
    "replies": ExampleKey(
        _replies, "What the model answers, in order: text, `{ call, prompt }` or `{ answer }`."
    ),
}
_SURROUNDINGS = {
    "setup": ExampleKey(_paths, "The set-up module, in place of `host-setup`. Relative to this file."),
    "start_dir": ExampleKey(_folder, "In place of the usual start folder, and relative to it."),
    "working_dir": ExampleKey(_folder, "The working folder, if that is not the start folder."),
    "fixtures": ExampleKey(
        _by_path(_source, '{ data = "../../tests/seed" }'),
        "For each path, the folder or file that takes its place. That is relative to this file.",
    ),
    "files": ExampleKey(
        _by_path(_text, '{ "data/a.md" = "text" }'), "For each path, the text to write after the fixtures."
    ),
    "env": ExampleKey(_variables, "Environment variables. `false` unsets one."),
    "network": ExampleKey(_flag, "`true` lets the skill open connections. Model calls work without it."),
    "now": ExampleKey(_moment, "What the skill's clock says. Timers still run."),
    "runtime": ExampleKey(_choice(RUNTIMES), "The version of the library whose arguments to pass."),
    "engine": ExampleKey(_choice(contract.ENGINES), "What runs the skill."),
    "model": ExampleKey(_text, "The caller's choice of model."),
    "timeout": ExampleKey(_seconds, "Seconds for the whole example."),
}

EXAMPLE_KEYS = {
    "name": ExampleKey(_name, "Unique in this file."),
    **_CALL,
    **EXPECTATIONS,
    "attachments": ExampleKey(_texts, "Files for `context.attachments`, relative to this file."),
    **_SURROUNDINGS,
}
DEFAULT_KEYS = {**_SURROUNDINGS, "context": _CALL["context"]}
TURN_KEYS = {
    "skill": ExampleKey(_name, "The skill of this turn. By default, the example's own."),
    **_CALL,
    **EXPECTATIONS,
}
