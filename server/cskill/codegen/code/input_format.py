"""Brings Input Format up to date with the fields that generated code reads."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix
from cskill.base.json_keys import Keys
from cskill.base.text import has_word
from cskill.changes.model import FileChange
from cskill.check.checker import Checker
from cskill.check.fixes import AppliedFixes
from cskill.rules.helpers.input_format import added_field, renamed_in_text, unnamed_reads
from cskill.rules.running.input_format_drift import Comparison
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
    steps = list(_steps(checker.context(skill), specs, before))
    # Edits at one place would not keep their order.
    joined: dict[tuple[str, tuple[int, ...]], Edit] = {}
    for edit in (edit for _, edits in steps for edit in edits):
        earlier = joined.get(place := (edit.path, edit.span))
        joined[place] = edit._replace(text=earlier.text + edit.text) if earlier else edit
    fixed = AppliedFixes(checker.snapshot)
    if not steps or not fixed.apply(Fix("", False, tuple(joined.values()))):
        return None
    return DescriptorEdit(fixed.as_change("generate").files[0], ", ".join(words for words, _ in steps))


def _steps(context: Context, specs: str, before: Collection[Keys]) -> Iterator[tuple[str, tuple[Edit, ...]]]:
    comparison = Comparison.of(context)
    if comparison is None or not comparison.is_json:
        return
    offered = {read.keys: field for field, read in comparison.unread.items() if read}
    for read in unnamed_reads(context):
        field, is_asked_for = offered.get(read.keys), has_word(specs, read.name)
        is_needed = comparison.is_needed(read)
        if field and not has_word(specs, field.name) and is_asked_for:
            yield f"`{read.name}` in place of `{field.name}`", renamed_in_text(context, field, read.name)
        elif field or (read.within and not context.input_format.members(read.within)):
            continue  # The model may have mistaken a name, and the descriptor must not follow it.
        elif is_needed or (read.keys not in before and (is_asked_for or not read.has_alternative)):
            yield f"`{'.'.join(read.keys)}`", (added_field(context, read, is_needed),)
