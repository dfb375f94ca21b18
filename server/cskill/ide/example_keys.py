"""Completion and hover in `examples.toml`. The text is often half typed, so it is read line by line."""

import os
import re
from collections.abc import Mapping

from cskill import contract
from cskill.base.text import LineIndex, Span
from cskill.check.live import LiveCheck
from cskill.ide.model import Completion, Cursor, Hover
from cskill.ide.skill_names import SKILL_NAME, complete_names
from cskill.skills.discovery import agent_at
from cskill.skills.example_keys import DEFAULT_KEYS, EXAMPLE_KEYS, OF_TEXT, TURN_KEYS, ExampleKey
from cskill.skills.model import Skill

_KEYS_UNDER = {"defaults": DEFAULT_KEYS, "example": EXAMPLE_KEYS, "example.then": TURN_KEYS}
_HEADERS = {
    "[[example]]": "A call, and what it should give.",
    "[[example.then]]": "A further turn of the example above: same process, files and session memory.",
    "[defaults]": "Surroundings for every example in this file.",
}
_OF_REPLY = {
    "call": "The skill that the planner chooses.",
    "prompt": "What it gives that skill.",
    "answer": "The planner's final answer.",
}
_OF_FILE = {name: key.meaning for name, key in OF_TEXT.items()}
_HEADER = re.compile(r"\s*\[\[?\s*((?:example|defaults)\b[^\]]*?)\s*\]")
_KEY = re.compile(r"\s*(\w+)\s*=")
_SKILL_NAME = re.compile(r"""(?:\b(?:skill|call)\s*=\s*|\bcalls\s*=\s*\[[^\]]*?)["']([\w-]*)$""")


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
    above = lines.text[: lines.offset(cursor.line, cursor.column)]
    if above.count("'''") % 2 or above.count('"""') % 2:
        return []
    if (name := _SKILL_NAME.search(before)) and len(re.findall("[\"']", before)) % 2:
        return complete_names(
            live.checker.context(skill), cursor.span_around(len(name[1]), lines, SKILL_NAME)
        )
    header, present, last_key = _table_at(lines, cursor.line)
    if (inner := re.search(r"[{,]\s*(\w*)$", before)) and before.count("{") > before.count("}"):
        key = found[1] if (found := _KEY.match(before)) else last_key
        depth = before.count("{") - before.count("}") + header.endswith("files_after")
        is_of_file = depth == 2 and (key == "files_after" or header.endswith("files_after"))
        meanings = _OF_REPLY if key == "replies" else _OF_FILE if is_of_file else {}
        return _keys(meanings, lines, cursor, inner[1])
    if half := re.fullmatch(r"\s*(\[[\[\w.]*)", before):
        return _headers(cursor.span_around(len(half[1]), lines, r"\[*[\w.]*\]*"))
    if half := re.fullmatch(r"\s*(\w*)", before):
        meanings = {name: key.meaning for name, key in _keys_under(header).items() if name not in present}
        keys = _keys(meanings, lines, cursor, half[1])
        at_cursor = Span(cursor.line, cursor.column, cursor.line, cursor.column)
        return keys if half[1] else keys + _headers(at_cursor)
    return []


def hover_in_examples(live: LiveCheck, cursor: Cursor) -> Hover | None:
    lines = live.snapshot.lines(cursor.path)
    key = _KEY.match(lines.line(cursor.line))
    known = _keys_under(_table_at(lines, cursor.line)[0])
    if key and key[1] in known and key.start(1) <= cursor.column <= key.end(1):
        return Hover(known[key[1]].meaning, Span(cursor.line, key.start(1), cursor.line, key.end(1)))
    return None


def _table_at(lines: LineIndex, at: int) -> tuple[str, set[str], str]:
    """The table that a line is in: its name, the keys on its other lines, and the last key above."""
    header, present, last_key = "", set[str](), ""
    for number in range(lines.position(len(lines.text))[0] + 1):
        if found := _HEADER.match(lines.line(number)):
            if number > at:
                break
            header, present = found[1], set()
        elif number != at and (key := _KEY.match(lines.line(number))):
            present.add(key[1])
            last_key = key[1] if number < at else last_key
    return header, present, last_key


def _keys_under(header: str) -> Mapping[str, ExampleKey]:
    return OF_TEXT if "files_after." in header else _KEYS_UNDER.get(header, {})


def _headers(span: Span) -> list[Completion]:
    return [Completion(label, "heading", span, documentation=meaning) for label, meaning in _HEADERS.items()]


def _keys(meanings: Mapping[str, str], lines: LineIndex, cursor: Cursor, typed: str) -> list[Completion]:
    span = cursor.span_around(len(typed), lines, r"\w*")
    sign = "" if lines.line(cursor.line)[span.end_column :].lstrip().startswith("=") else " = "
    return [Completion(key, "field", span, documentation=meanings[key], text=key + sign) for key in meanings]
