"""Brings Input Format up to date with the fields that generated code reads."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.analysis.drift import Drift, drift_of
from cskill.base.diagnostics import Edit, Fix
from cskill.base.json_keys import Keys
from cskill.base.text import has_word
from cskill.changes.model import FileChange
from cskill.check.checker import Checker
from cskill.check.fixes import AppliedFixes
from cskill.languages.loading import Use
from cskill.rules.helpers.input_format import added_fields, added_values, renamed_in_text
from cskill.skills.model import Skill


class DescriptorEdit(NamedTuple):
    file: FileChange
    summary: str


def fields_read(checker: Checker, skill: Skill) -> set[Keys]:
    return {use.keys for use in checker.context(skill).uses if use.owner == "parsed"}


def edit_descriptor(
    checker: Checker, skill: Skill, specs: str, before: Collection[Keys]
) -> DescriptorEdit | None:
    """The checker's snapshot holds the new code, and gets the edit. `before` is what the old code read."""
    steps = [step for step in _steps(checker.context(skill), specs, before) if step[1]]
    fixed = AppliedFixes(checker.snapshot)
    if not steps or not fixed.apply(Fix("", False, tuple(edit for _, edits in steps for edit in edits))):
        return None
    return DescriptorEdit(fixed.as_change("generate").files[0], ", ".join(words for words, _ in steps))


def _steps(context: Context, specs: str, before: Collection[Keys]) -> Iterator[tuple[str, tuple[Edit, ...]]]:
    drift = drift_of(context)
    if drift is None or not (drift.is_json or not context.input_format.fields):
        return
    renamed = {it: read for it, read in drift.unread.items() if read and _replaces(specs, it.name, read.name)}
    for field, read in renamed.items():
        yield f"`{read.name}` in place of `{field.name}`", renamed_in_text(context, field, read.name)
    added: dict[Keys, Use] = {}
    for read in sorted(drift.reads.values(), key=lambda it: (len(it.keys), it.path, it.span)):
        is_placed = not read.within or read.within in added or context.input_format.members(read.within)
        if is_placed and read not in renamed.values() and _is_new(context, drift, read, specs, before):
            added[read.keys] = read
    needs = [(read, drift.is_needed(read)) for read in added.values()]
    yield ", ".join(f"`{'.'.join(keys)}`" for keys in added), added_fields(context, needs)
    for field in drift.fields:
        dispatch = drift.dispatch(field) if field.values[1:] else None
        values = [it for it in dispatch.unlisted if has_word(specs, it)] if dispatch else []
        if values:
            shown = ", ".join(f"`{it}`" for it in values)
            yield f"{shown} for `{field.name}`", added_values(context, field, values)


def _replaces(specs: str, old: str, new: str) -> bool:
    is_former = re.search(rf"(?i)\b(formerly|previously|was|replaces|instead of)\W+{re.escape(old)}\b", specs)
    return has_word(specs, new) and (bool(is_former) or not has_word(specs, old))


def _is_new(context: Context, drift: Drift, read: Use, specs: str, before: Collection[Keys]) -> bool:
    if (
        context.input_format.field(read.keys)
        or _is_marked(drift.text, read.name)
        or not read.name.isidentifier()
    ):
        return False
    if any(field.keys[:-1] == read.within for field in drift.unread) and not has_word(specs, read.name):
        return False  # The model may have mistaken a name, and the descriptor must not follow it.
    is_alias = drift.has_alternative(read) and not _is_marked(specs, read.name)
    return read in drift.needed or (read.keys not in before and not is_alias)


def _is_marked(text: str, name: str) -> bool:
    """As a name, and not merely as a word of a sentence."""
    return re.search(rf"""[`"'*.]{re.escape(name)}[`"'*?:]""", text) is not None
