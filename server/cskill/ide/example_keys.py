"""Completion and hover in `examples.toml`. The text is often half typed, so it is not parsed."""

import os
import re
from collections.abc import Mapping

from cskill import contract
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import LineIndex, Span
from cskill.check.live import LiveCheck
from cskill.ide.half_typed_toml import TomlPlace, place_at_end
from cskill.ide.model import Completion, Cursor, Hover
from cskill.ide.skill_names import SKILL_NAME, complete_names
from cskill.skills.discovery import agent_at
from cskill.skills.example_keys import OF_HOST_CALL, OF_SKILL_CALL, OF_TEXT, keys_for
from cskill.skills.example_values import ExampleKey
from cskill.skills.model import Skill

_HEADERS = {
    "[[example]]": "A call, and what it should give.",
    "[[example.then]]": "A further turn of the example above: same process, files and session memory.",
    "[defaults]": "Surroundings for every example in this file.",
}
_HEADERS_FOR_COMMANDS = _HEADERS | {
    "[[example]]": "A command, and what it should give.",
    "[[example.then]]": "A further command of the example above, on the files that it left.",
}
_OF_REPLY = {
    "call": "The skill that the planner chooses.",
    "prompt": "What it gives that skill.",
    "answer": "The planner's final answer.",
    "error": "The model call fails, with this message.",
}
_KEY = lazy_pattern(r"(\w+)\s*=")


def examples_owner(live: LiveCheck, path: str) -> Skill | None:
    """The skill, or the whole agent, whose examples these are."""
    if os.path.basename(path).lower() != contract.EXAMPLES:
        return None
    skill = agent_at(live.snapshot, path) or live.owner(path)
    is_beside = skill and live.snapshot.real(skill.folder) == live.snapshot.real(os.path.dirname(path))
    return skill if skill and is_beside and skill.traits.can_run else None


def complete_in_examples(live: LiveCheck, skill: Skill, cursor: Cursor) -> list[Completion]:
    lines = live.snapshot.lines(cursor.path)
    before = lines.line(cursor.line)[: cursor.column]
    place = _place_at(lines, cursor.line, cursor.column)
    if place.is_in_text:
        is_name = place.keys[-1:] in (("skill",), ("call",), ("calls",)) and not skill.traits.is_skill_md
        name = re.search(r"""(?<!["'])["']([\w-]*)$""", before) if is_name else None
        span = name and cursor.span_around(len(name[1]), lines, SKILL_NAME)
        return complete_names(live.checker.context(skill), span) if span else []
    meanings = _meanings_in(skill, place.table)
    if place.is_inline:
        inner = None if place.keys else re.search(r"[{,]\s*(\w*)$", before)
        return _keys(meanings, lines, cursor, inner[1]) if inner else []
    if place.keys:
        return []
    if half := re.fullmatch(r"\s*(\[[\[\w.]*)", before):
        return _headers(skill, cursor.span_around(len(half[1]), lines, r"\[*[\w.]*\]*"))
    if half := re.fullmatch(r"\s*(\w*)", before):
        present = _keys_beside(lines, cursor.line)
        keys = _keys(
            {name: it for name, it in meanings.items() if name not in present}, lines, cursor, half[1]
        )
        at_cursor = Span(cursor.line, cursor.column, cursor.line, cursor.column)
        return keys if half[1] else keys + _headers(skill, at_cursor)
    return []


def hover_in_examples(live: LiveCheck, skill: Skill, cursor: Cursor) -> Hover | None:
    lines = live.snapshot.lines(cursor.path)
    for key in _KEY.finditer(lines.line(cursor.line)):
        if key.start(1) <= cursor.column <= key.end(1):
            place = _place_at(lines, cursor.line, key.start(1))
            meaning = None if place.is_in_text or place.keys else _meanings_in(skill, place.table).get(key[1])
            return (
                Hover(meaning, Span(cursor.line, key.start(1), cursor.line, key.end(1))) if meaning else None
            )
    return None


def _place_at(lines: LineIndex, line: int, column: int) -> TomlPlace:
    return place_at_end(lines.text[: lines.offset(line, column)])


def _keys_beside(lines: LineIndex, at: int) -> set[str]:
    """Those on the other lines of the same table."""
    present: set[str] = set()
    for number in range(lines.position(len(lines.text))[0] + 1):
        line = lines.line(number).strip()
        if re.match(r"\[+\s*(example|defaults)\b", line):
            if number > at:
                break
            present = set()
        elif number != at and (key := _KEY.match(line)):
            present.add(key[1])
    return present


def _meanings_in(skill: Skill, table: tuple[str, ...]) -> Mapping[str, str]:
    of_file = keys_for(skill.traits.is_skill_md)
    keys: Mapping[str, ExampleKey] = {}
    match table:
        case ("defaults",):
            keys = of_file.defaults
        case ("example",):
            keys = of_file.example
        case ("example", "then"):
            keys = of_file.turn
        case (*_, "files_after", _):
            keys = OF_TEXT
        case _ if skill.traits.is_skill_md:
            return {}
        case (*_, "asked") | (*_, "calls", "prompt"):
            keys = OF_TEXT
        case ("example", "calls") | ("example", "then", "calls"):
            keys = OF_SKILL_CALL
        case ("example", "host_calls") | ("example", "then", "host_calls"):
            keys = OF_HOST_CALL
        case ("example", "replies") | ("example", "then", "replies"):
            return _OF_REPLY
    return {name: key.meaning for name, key in keys.items()}


def _headers(skill: Skill, span: Span) -> list[Completion]:
    headers = _HEADERS_FOR_COMMANDS if skill.traits.is_skill_md else _HEADERS
    return [Completion(label, "heading", span, documentation=meaning) for label, meaning in headers.items()]


def _keys(meanings: Mapping[str, str], lines: LineIndex, cursor: Cursor, typed: str) -> list[Completion]:
    span = cursor.span_around(len(typed), lines, r"\w*")
    sign = "" if lines.line(cursor.line)[span.end_column :].lstrip().startswith("=") else " = "
    return [Completion(key, "field", span, documentation=meanings[key], text=key + sign) for key in meanings]
