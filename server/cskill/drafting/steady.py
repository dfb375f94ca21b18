"""Takes out of an example what differs from one run to the next."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from cskill.base.lazy_pattern import lazy_pattern
from cskill.skills.example_keys import EXPECTATIONS
from cskill.testing.examples_editor import json_text
from cskill.testing.expectations import equal, parsed_if_json
from cskill.testing.unstable_values import UnstableValues
from cskill.testing.wildcards import ANY

Table = dict[str, Any]
_TOKEN = lazy_pattern(rf"{re.escape(ANY)}|[+-]?\w+(?:[.:+-]\w+)*|.")
_HOLD_JSON = ("result_json", "args")


def without_timings(example: Table, unstable: UnstableValues) -> Table:
    """A file's time or a duration can be the same in a few runs by chance."""

    def loosened(value: Any, _: Any, key: str) -> Any:
        while isinstance(value, str) and (found := _timing(unstable, value)) and found in value:
            value = value.replace(found, ANY)
        return ANY if isinstance(value, int | float) and _timing(unstable, {key: value}) else value

    return _each_turn(example, example, loosened)


def _timing(unstable: UnstableValues, value: Any) -> str | None:
    found = unstable.first_of_each_kind(value)
    return found.get("time") or found.get("duration")


def in_common(earlier: Table, later: Table) -> Table:
    """`later`, with a wildcard wherever `earlier` has something else."""
    common = _each_turn(later, earlier, lambda one, other, _: _common_value(one, other))
    for turn, other in zip(turns_of(common), turns_of(earlier), strict=False):
        files, others = turn.get("files_after", {}), other.get("files_after", {})
        if files.keys() != others.keys() or "nothing_else" not in earlier:
            common.pop("nothing_else", None)
            turn["files_after"] = {path: files[path] for path in files if path in others}
            if not turn["files_after"]:
                del turn["files_after"]
    return common


def turns_of(example: Table) -> list[Table]:
    return [example, *example.get("then", ())]


def _each_turn(example: Table, other: Table, change: Callable[[Any, Any, str], Any]) -> Table:
    """Changes each value that is expected, given the one in the same place of the other example."""

    def changed(value: Any, twin: Any, key: str) -> Any:
        if key in _HOLD_JSON and isinstance(value, str):
            return json_text(changed(parsed_if_json(value), parsed_if_json(twin), ""))
        are_tables = isinstance(value, dict) and isinstance(twin, dict)
        if are_tables and (value.keys() == twin.keys() or key == "files_after"):
            return {name: changed(item, twin.get(name, item), name) for name, item in value.items()}
        if isinstance(value, list) and isinstance(twin, list) and len(value) == len(twin):
            key = "" if key in _HOLD_JSON else key  # As a list, `args` holds plain values.
            return [changed(item, its_twin, key) for item, its_twin in zip(value, twin, strict=True)]
        return change(value, twin, key)

    first, *further = (
        {key: changed(it, twin.get(key, it), key) if key in EXPECTATIONS else it for key, it in turn.items()}
        for turn, twin in zip(turns_of(example), turns_of(other), strict=True)
    )
    for turn in (first, *further):
        # An error is expected by a part of its message.
        if isinstance(turn.get("error"), str):
            turn["error"] = max(turn["error"].split(ANY), key=len) or True
    return first | ({"then": further} if further else {})


def _common_value(one: Any, other: Any) -> Any:
    if equal(one, other):
        return one
    if not (isinstance(one, str) and isinstance(other, str)):
        return ANY
    lines, others = one.split("\n"), other.split("\n")
    # No wildcard stands for several lines. The later text may yet be the steady one.
    return "\n".join(map(_common_line, lines, others)) if len(lines) == len(others) else one


def _common_line(line: str, other: str) -> str:
    tokens = _TOKEN.findall(line)
    steps = SequenceMatcher(None, tokens, _TOKEN.findall(other)).get_opcodes() if line != other else []
    if any(how in ("insert", "delete") for how, *_ in steps):
        return ANY
    return (
        "".join("".join(tokens[start:end]) if how == "equal" else ANY for how, start, end, *_ in steps)
        or line
    )
