"""The keys of `examples.toml`: what each means, where it may stand, and which values it takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cskill import contract
from cskill.contract.profiles import RUNTIMES
from cskill.skills import example_values as values
from cskill.skills.example_values import ExampleKey, by_path, list_of, one_of, read_table


def _text_expectation(value: Any) -> str | dict[str, Any]:
    if not isinstance(value, str) and not (value and isinstance(value, dict)):
        raise ValueError(f"must be the whole text, or a table of {', '.join(OF_TEXT)}")
    return value if isinstance(value, str) else read_table(value, OF_TEXT)


def _file_expectation(value: Any) -> str | bool | dict[str, Any]:
    if not isinstance(value, str | bool) and not (value and isinstance(value, dict)):
        raise ValueError(f"must be the whole text, true, false, or a table of {', '.join(OF_TEXT)}")
    return value if isinstance(value, bool) else _text_expectation(value)


def _named(value: Any, keys: dict[str, ExampleKey]) -> dict[str, Any]:
    """A bare name stands for a table with only the first key."""
    first = next(iter(keys))
    if not isinstance(value, str | dict):
        raise ValueError(f"must be a name in quotes, or a table with `{first}`")
    table = read_table(value if isinstance(value, dict) else {first: value}, keys)
    if first not in table:
        raise ValueError(f"has no `{first}`")
    if conflict := result_beside_error(table):
        raise ValueError(conflict)
    return table


def result_beside_error(table: dict[str, Any]) -> str | None:
    key = next((key for key in OF_RESULT if key in table and "error" in table), None)
    return key and f"expects both `{key}` and `error`, but a run has only one of them"


OF_TEXT = {
    "contains": ExampleKey(
        values.read_text_or_texts, "A string, or a list of strings, that the text contains."
    ),
    "not_contains": ExampleKey(
        values.read_text_or_texts, "A string, or a list of strings, that the text lacks."
    ),
    "matches": ExampleKey(values.read_pattern, "A Python regular expression that is found in the text."),
    "sha256": ExampleKey(
        values.read_digest, "The SHA-256 of the text. `--save` uses it for a very long one."
    ),
}
OF_RESULT = {
    "result": ExampleKey(values.read_json_value, "The result equals this value."),
    "result_json": ExampleKey(values.read_json_or_its_text, "The result equals this JSON, in any key order."),
    "result_has": ExampleKey(
        values.read_part_of_json, "Like `result_json`, but other keys may be there too."
    ),
    **OF_TEXT,
}
OF_ENDING = {
    **OF_RESULT,
    "error": ExampleKey(values.read_error, "It fails. Give a part of the message, a phase, or `true`."),
}
OF_SKILL_CALL = {
    "skill": ExampleKey(values.read_name, "The name of its folder."),
    "prompt": ExampleKey(
        _text_expectation, "What it got: the whole text, or a table such as `{ contains }`."
    ),
    **OF_ENDING,
}
OF_HOST_CALL = {
    "name": ExampleKey(values.read_name, "The key under which the set-up returned the function."),
    "args": ExampleKey(values.read_arguments, "The arguments, compared as `result_has` compares."),
}
OF_CALLS = {
    "calls": ExampleKey(
        list_of(lambda entry: _named(entry, OF_SKILL_CALL), '["find", { skill = "close", prompt = "17" }]'),
        "All the skills that ran below this one, in order. Each is a folder's name, or a table with `skill`, "
        "its `prompt` and expectations of its result or `error`.",
    ),
    "asked": ExampleKey(
        list_of(_text_expectation, '["Summarise: 17", { contains = "17" }]'),
        "What the skills' own code sent to the model, one entry a call: the whole text, or a table of "
        "`contains`, `not_contains`, `matches`.",
    ),
    "host_calls": ExampleKey(
        list_of(lambda entry: _named(entry, OF_HOST_CALL), '[{ name = "sendMail", args = ["ada"] }]'),
        "All the calls of the functions that the set-up returned, in order: `{ name, args }`.",
    ),
}
EXPECTATIONS = {
    **OF_ENDING,
    **OF_CALLS,
    "files_after": ExampleKey(
        by_path(_file_expectation, '{ "data/a.md" = { contains = "closed" } }'),
        "For each path: its whole text, `true`, `false`, or a table of `contains`, "
        "`not_contains`, `matches`.",
    ),
}
_CALL = {
    "prompt": ExampleKey(values.read_text, "What the skill gets as `promptText`."),
    "context": ExampleKey(values.read_context, "The context object: a table, or JSON text."),
    "replies": ExampleKey(
        values.read_replies,
        "What the model answers, in order: text, `{ call, prompt }`, `{ answer }` or `{ error }`.",
    ),
}
_SURROUNDINGS = {
    "setup": ExampleKey(
        values.read_paths, "The set-up module, in place of `host-setup`. Relative to this file."
    ),
    "start_dir": ExampleKey(values.read_folder, "In place of the usual start folder, and relative to it."),
    "working_dir": ExampleKey(values.read_folder, "The working folder, if that is not the start folder."),
    "fixtures": ExampleKey(
        by_path(values.read_source, '{ data = "../../tests/seed" }'),
        "For each path, the folder or file that takes its place. That is relative to this file.",
    ),
    "files": ExampleKey(
        by_path(values.read_text, '{ "data/a.md" = "text" }'),
        "For each path, the text to write after the fixtures.",
    ),
    "env": ExampleKey(values.read_variables, "Environment variables. `false` unsets one."),
    "network": ExampleKey(
        values.read_flag, "`true` lets the skill open connections. Model calls work without it."
    ),
    "now": ExampleKey(
        values.read_moment, "What the skill's clock says, and the time of the fixtures and files."
    ),
    "runtime": ExampleKey(one_of(RUNTIMES), "The version of the library whose arguments to pass."),
    "engine": ExampleKey(one_of(contract.ENGINES), "What runs the skill."),
    "model": ExampleKey(values.read_text, "The caller's choice of model."),
    "timeout": ExampleKey(values.read_seconds, "Seconds for the whole example."),
}

_FLAGS = {
    "nothing_else": ExampleKey(
        values.read_flag, "`true`: no call is made, and no file changes, but those that the example lists."
    ),
    "any_order": ExampleKey(
        values.read_flag,
        "`true`: calls that run side by side may come in any order, each with its own reply.",
    ),
    "drafted": ExampleKey(
        values.read_flag,
        "`true`: cskill chose what to run, so it runs with no network, no model and no secrets.",
    ),
}
_NAME = {"name": ExampleKey(values.read_name, "Unique in this file.")}


class KeySet(NamedTuple):
    """The keys that each table of one file may have."""

    call: str
    """The key that says what to run."""
    example: Mapping[str, ExampleKey]
    defaults: Mapping[str, ExampleKey]
    turn: Mapping[str, ExampleKey]


FOR_PROMPTS = KeySet(
    "prompt",
    example={
        **_NAME,
        **_CALL,
        **EXPECTATIONS,
        **_FLAGS,
        "attachments": ExampleKey(
            values.read_texts, "Files for `context.attachments`, relative to this file."
        ),
        **_SURROUNDINGS,
    },
    defaults={**_SURROUNDINGS, "context": _CALL["context"]},
    turn={
        "skill": ExampleKey(values.read_name, "The skill of this turn. By default, the example's own."),
        **_CALL,
        **EXPECTATIONS,
    },
)

_COMMAND = {
    "command": ExampleKey(
        values.read_name, "A command line, as SKILL.md writes it. Its standard output is the result."
    ),
    **OF_RESULT,
    "error": ExampleKey(
        values.read_error, "Its exit code is not 0. Give a part of standard error, `exit code N`, or `true`."
    ),
    "files_after": EXPECTATIONS["files_after"],
}
_AROUND_A_COMMAND = {
    **{key: _SURROUNDINGS[key] for key in ("fixtures", "files", "env", "now", "timeout")},
    "network": ExampleKey(values.read_flag, "`true` lets the command open connections."),
}
FOR_COMMANDS = KeySet(
    "command",
    example={
        **_NAME,
        **_COMMAND,
        "nothing_else": ExampleKey(values.read_flag, "`true`: only the files in `files_after` change."),
        "drafted": _FLAGS["drafted"],
        **_AROUND_A_COMMAND,
    },
    defaults=_AROUND_A_COMMAND,
    turn=_COMMAND,
)


def keys_for(takes_commands: bool) -> KeySet:
    return FOR_COMMANDS if takes_commands else FOR_PROMPTS
