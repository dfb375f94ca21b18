"""Which examples an edit can affect."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.text import FILE_START
from cskill.files.snapshot import Snapshot
from cskill.skills.discovery import owner_of
from cskill.skills.examples import Example, read_examples
from cskill.skills.model import Skill
from cskill.testing.coverage import code_of
from cskill.testing.results import ExampleResult

_READ_BEFORE_A_RUN = ("cskill.toml", "package.json", "manifest.json", "pyproject.toml", "requirements.txt")


class ChangedPath(NamedTuple):
    path: str
    came_or_went: bool


def affected_examples(
    skill: Skill,
    names: Collection[str],
    latest: Mapping[str, ExampleResult],
    edits: Collection[ChangedPath],
    *,
    by_file: bool = False,
) -> list[str]:
    """Of the examples with these names, or of all: those whose `latest` result may no longer hold.

    With `by_file`, saving the file of examples affects each of them, and not only those that changed.
    """
    snapshot = Snapshot()
    found = read_examples(snapshot, skill)
    are_all_due = by_file and any(edit.path == snapshot.real(found.path) for edit in edits)

    def is_due(example: Example) -> bool:
        last = latest.get(example.name)
        if last is None or are_all_due or _without_places(last.example) != _without_places(example):
            return True
        return _can_affect(snapshot, edits, skill, last)

    return [it.name for it in found.examples if (it.name in names or not names) and is_due(it)]


def _without_places(example: Example) -> Example:
    turns = tuple(turn._replace(span=FILE_START) for turn in example.then)
    return example._replace(span=FILE_START, number=0, then=turns)


def _can_affect(
    snapshot: Snapshot, edits: Collection[ChangedPath], skill: Skill, last: ExampleResult
) -> bool:
    """`last` is the example's latest result. In doubt, it can."""
    example = last.example
    given = [snapshot.real(path) for path in (*example.fixtures.values(), *example.attachments)]
    is_planned = skill.traits.plans or any(call.kind == "planner" for call in last.outcome.calls)
    called = {call.folder or call.name for call in last.outcome.calls if call.kind == "skill"}
    called |= {turn.skill or "" for turn in example.then}

    def affects(path: str, came_or_went: bool) -> bool:
        name = os.path.basename(path)
        if name in _READ_BEFORE_A_RUN or any(paths.is_within(path, source) for source in given):
            return True
        if name.lower() == contract.EXAMPLES:
            return False  # Its examples are compared one by one.
        owner = owner_of(snapshot, path)
        is_involved = (
            owner is None
            or owner.name in called
            or snapshot.real(owner.folder) == snapshot.real(skill.folder)
        )
        if owner and name == owner.descriptor_name:
            # An agent reads every descriptor, but only a planner cares what the others say.
            return is_involved or is_planned
        if came_or_went:
            # A skill may have looked for it in vain, or listed its folder.
            folder = os.path.dirname(path) + os.sep
            return is_involved or any(
                used.startswith(folder) and used.endswith(contract.CODE_SUFFIXES) for used in last.used or ()
            )
        if last.used is None:
            return owner is None or is_involved or _may_import(snapshot, skill, owner)
        return not last.used.isdisjoint(paths.ancestors(path))

    return any(affects(*edit) for edit in edits)


def _may_import(snapshot: Snapshot, skill: Skill, other: Skill) -> bool:
    """For a disk that does not tell which files were read."""
    if not skill.traits.has_code:
        return True
    return any(other.name in (snapshot.text(path) or "") for path in code_of(snapshot, skill))
