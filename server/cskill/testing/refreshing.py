"""Works out what a failed expectation must say to hold. It never makes one weaker than it was."""

import copy
import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.nested import texts_in
from cskill.base.strict_json import parse_json
from cskill.execution.outcome import Call, Failure
from cskill.skills.example_keys import OF_CALLS, OF_ENDING
from cskill.testing.call_expectations import NAME_KEYS, calls_for, compared_args, entry_mismatch, paired
from cskill.testing.examples_editor import fits_toml, json_text
from cskill.testing.expectations import (
    FileState,
    as_text,
    digest,
    ending_mismatch,
    file_mismatch,
    parsed_if_json,
    part_like,
    text_mismatch,
    whole_or_parts_mismatch,
)
from cskill.testing.observed import Observed, result_field
from cskill.testing.results import TurnResult
from cskill.testing.verdict import fault_of, mismatch_of
from cskill.testing.wildcards import ANY, with_wildcards

_LONGEST_PART = 120
_LIKELY_PARTS = 200
_CRASHES = ("ReferenceError", "NameError", "UnboundLocalError", "AttributeError")
_COMMAND_CRASH = lazy_pattern(
    rf"(?m)^(?:{'|'.join(_CRASHES)}|SyntaxError|IndentationError|ImportError|ModuleNotFoundError)\b"
    r"|can't open file|Cannot find module|\.sh: No such file|[Ss]yntax error"
)
_ONLY_THE_AUTHORS = ("not_contains", "matches")

Table = dict[str, Any]
Loosen = Callable[[Any], Any]


class CannotRefresh(Exception):
    """Completes "It was not updated: …"."""


def _as_it_is(value: Any) -> Any:
    return value


def refreshed(written: Mapping[str, Any], turn: TurnResult, observed: Observed) -> Table:
    """The turn's table with its failed expectations rewritten, in the forms that the author chose."""
    expected, outcome, files, mismatch = turn
    if mismatch and outcome.error and ("error" not in expected or outcome.error.phase != "action"):
        raise CannotRefresh("the run failed, which is no result to expect")
    if (
        mismatch
        and outcome.error
        and outcome.engine == "shell"
        and _COMMAND_CRASH.search(outcome.error.stderr)
    ):
        raise CannotRefresh("its script crashed or is missing, which is no error to expect")
    if fault := fault_of(expected, outcome):
        raise CannotRefresh(f"something went wrong in the run. {fault.message.rstrip('.')}")
    table = _with_ending(written, expected, outcome.result, outcome.error)
    for key in (
        key for key in expected if key not in OF_ENDING and mismatch_of(key, expected, outcome, files)
    ):
        if key in OF_CALLS:
            table[key] = list(
                _entries(key, written.get(key, []), expected[key], calls_for(key, outcome), observed)
            )
            continue
        listed, after = expected.get("files_after", {}), table.setdefault("files_after", {})
        if key == "nothing_else":
            after |= {path: observed.file(files[path]) for path in files if path not in listed}
            continue
        for name, path in zip(written[key], listed, strict=True):
            if file_mismatch(path, listed[path], files[path]):
                after[name] = _file(path, after[name], listed[path], files[path], observed)
    return table


def _with_ending(
    written: Mapping[str, Any],
    expected: Mapping[str, Any],
    result: Any,
    failure: Failure | None,
    loosened: Loosen = _as_it_is,
) -> Table:
    table = copy.deepcopy(dict(written))
    for key in (
        key for key in expected if key in OF_ENDING and ending_mismatch(key, expected[key], result, failure)
    ):
        if failure and failure.stdout is not None:
            result = failure.stdout
        if failure and key == "error":
            table[key] = _error(expected[key], failure)
        elif key in ("error", "result", "result_json"):
            actual = _keeping_wildcards(
                expected[key], parsed_if_json(result) if key == "result_json" else result, loosened
            )
            [(new_key, value)] = result_field(actual, None if key == "error" else key).items()
            if new_key != key:
                del table[key]
            elif key == "result_json" and not isinstance(written[key], str):
                value = (
                    parsed
                    if fits_toml(parsed := parse_json(value)) and not isinstance(parsed, str)
                    else value
                )
            table[new_key] = value
        elif key == "result_has":
            table[key] = _part(
                key, written[key], expected[key], part_like(expected[key], parsed_if_json(result)), loosened
            )
        else:
            table[key] = _of_text(key, written[key], expected[key], as_text(result))
    return table


def _entries(
    key: str, written: Sequence[Any], wanted: Sequence[Any], calls: Sequence[Call], observed: Observed
) -> Iterator[Any]:
    entry_of = paired(key, wanted, calls)
    for at in set(range(len(wanted))) - set(entry_of.values()):
        parts = [
            it for it in (wanted[at], key == "calls" and wanted[at].get("prompt")) if isinstance(it, dict)
        ]
        if unjudged := next((name for it in parts for name in _ONLY_THE_AUTHORS if name in it), None):
            raise CannotRefresh(f"a call of `{key}` was not made, so its `{unjudged}` could not be judged")
    has_only_names = key in NAME_KEYS and written and all(isinstance(entry, str) for entry in written)
    for call in calls:
        if (at := entry_of.get(call.id, -1)) < 0:
            yield call.skill if has_only_names else observed.entry(key, call)
        elif entry_mismatch(key, wanted[at], call):
            yield _entry(key, written[at], wanted[at], call, observed)
        else:
            yield written[at]


def _entry(key: str, written: Any, wanted: Any, call: Call, observed: Observed) -> Any:
    if key == "asked":
        return _whole_or_parts(written, wanted, call.asked or "", observed.passed_text)
    if key == "host_calls":
        args = _part("args", written["args"], wanted["args"], compared_args(wanted, call), observed.loosened)
        return written | {"args": args}
    if call.was_cut_short:
        raise CannotRefresh(f"`{call.skill}` had not ended, so its result could not be judged")
    table = _with_ending(written, wanted, call.result, call.failure, observed.loosened)
    if "prompt" in wanted and whole_or_parts_mismatch(wanted["prompt"], call.prompt, ""):
        table["prompt"] = _whole_or_parts(
            written["prompt"], wanted["prompt"], call.prompt, observed.passed_text
        )
    return table


def _file(path: str, written: Any, wanted: Any, state: FileState, observed: Observed) -> Any:
    if isinstance(wanted, bool):
        return state is not False
    if isinstance(state, str):
        return _whole_or_parts(written, wanted, state, _as_it_is)
    if state or (isinstance(wanted, dict) and wanted.keys() != {"sha256"}):
        raise CannotRefresh(
            f"`{path}` {'is no text' if state else 'is not there'}, so its text could not be judged"
        )
    return False


def _whole_or_parts(written: Any, wanted: Any, text: str, loosened: Loosen) -> Any:
    if isinstance(wanted, str):
        return _keeping_wildcards(wanted, text, loosened)
    failed = (key for key in wanted if text_mismatch(key, wanted[key], text, ""))
    return written | {key: _of_text(key, written[key], wanted[key], text) for key in failed}


def _part(key: str, written: Any, wanted: Any, part: Any, loosened: Loosen) -> Any:
    if not isinstance(part, dict | list):
        raise CannotRefresh(f"the result has nothing of `{key}`")
    if missing := next(_keys_lost(wanted, part), None):
        raise CannotRefresh(f"`{missing}` of `{key}` is no longer there, and only its author can drop it")
    part = _keeping_wildcards(wanted, part, loosened)
    return part if fits_toml(part) and not isinstance(written, str) else json_text(part)


def _keeping_wildcards(wanted: Any, actual: Any, loosened: Loosen) -> Any:
    new = loosened(with_wildcards(wanted, actual))
    if "".join(texts_in(new)).count(ANY) < "".join(texts_in(wanted)).count(ANY):
        raise CannotRefresh(f"only its author can say where `{ANY}` now belongs")
    return new


def _error(wanted: Any, failure: Failure) -> str:
    if failure.name in _CRASHES:
        raise CannotRefresh(f"a {failure.name} is no error to expect")
    if failure.stdout is not None:
        return (
            failure.message
            if failure.message and not str(wanted).startswith("exit code ")
            else failure.name or ""
        )
    has_class = re.match(r"\w*(Error|Exception)(:|$)", str(wanted))
    return (failure.headline if has_class else failure.message) or failure.name or failure.phase


def _keys_lost(wanted: Any, part: Any) -> Iterator[str]:
    if isinstance(wanted, dict) and isinstance(part, dict):
        for key in wanted:
            yield from _keys_lost(wanted[key], part[key]) if key in part else [key]
    elif isinstance(wanted, list) and isinstance(part, list):
        for pair in zip(wanted, part, strict=False):
            yield from _keys_lost(*pair)


def _of_text(key: str, written: Any, wanted: Any, text: str) -> Any:
    if key in _ONLY_THE_AUTHORS:
        raise CannotRefresh(f"only its author can say what `{key}` should be")
    if key == "sha256":
        return digest(text)
    parts = [part if part in text else _nearest(part, text) for part in wanted]
    if len(set(parts)) < len(set(wanted)):
        raise CannotRefresh("the text has nothing in the place of a part of `contains`")
    return parts[0] if isinstance(written, str) else parts


def _nearest(part: str, text: str) -> str:
    """As many lines as the part has, or a piece of about its size if those are long."""
    lines, height, longest = text.split("\n"), part.strip().count("\n") + 1, max(_LONGEST_PART, 2 * len(part))
    pieces: dict[str, None] = {}
    for at in range(max(1, len(lines) - height + 1)):
        block = "\n".join(lines[at : at + height]).strip()
        pieces |= dict.fromkeys([block] if len(block) <= longest else _pieces(block, len(part)))
    pairs = {part[at : at + 2] for at in range(len(part))}
    # Comparing is slow, so only the pieces that share the most with the part are compared.
    ranked = sorted(filter(None, pieces), key=lambda piece: -sum(pair in piece for pair in pairs))
    worded = [piece for piece in ranked if re.search(r"\w", piece)] or ranked
    if not worded:
        raise CannotRefresh("there is no text for `contains`")
    return difflib.get_close_matches(part, worded[:_LIKELY_PARTS], 1, 0)[0]


def _pieces(text: str, size: int) -> Iterator[str]:
    """From the start of a word or a quotation, at least `size` characters, and on to the end of that word."""
    step = max(1, size // 8)
    starts = [found.start() for found in re.finditer(r'(?<![\w"])["\w]|(?<=")(?<!\w")\w', text)] or [0]
    piece = re.compile(rf'.{{1,{max(size - 4, 4)}}}(?:\w{{0,40}}"?)', re.DOTALL)
    last = -step
    for start in starts:
        if start - last >= step and (found := piece.match(text, last := start)):
            yield found[0].strip()
