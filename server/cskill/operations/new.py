"""A new skill that checks clean and passes its own example."""

import os
from collections.abc import Collection
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.changes.model import ChangeSet, FileChange
from cskill.changes.transaction import Transaction
from cskill.contract.runtime import ANY
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Language
from cskill.settings.user import UserSettings
from cskill.skills.discovery import discover, project_root
from cskill.skills.model import Skill
from cskill.skills.naming import require_usable_name
from cskill.skills.registry import names_of

_DESCRIPTOR = """\
# {name}

## Description
Greets a person by name.

## Input Format
The person's name, as plain text.

## Output Format
One line of greeting.
"""
_EXAMPLES = """\
# `cskill test` runs these, and `cskill run {name} PROMPT --save NAME` adds one.

[[example]]
name = "greets by name"
prompt = "Ada"
result = "Hello, Ada!"
"""
_SPEC = """\
# {name}

The skill's entry module.

## Main Functions
- action (args): Trims `promptText`, which is a person's name, and returns the string `Hello, NAME!`.
  For an empty prompt, the name is `world`.
"""


class NewSkill(NamedTuple):
    skill: Skill
    files: list[str]
    main_file: str
    """The one to edit first: the entry, or its spec."""
    notes: list[str]


def create_skill(
    start: str,
    name: str,
    user: UserSettings,
    *,
    language: Language,
    spec: bool,
    workspace: Collection[str] = (),
) -> NewSkill:
    """In the `skills` folder that `start` has or lies in. A name with a `/` is a path from `start`."""
    folder = _folder_for(start, name)
    entry, title = language.entry, os.path.basename(folder)
    main = f"{contract.SPECS_FOLDER}/{entry.removeprefix('src/')}.md" if spec else entry
    contents = {
        main: _SPEC.format(name=title) if spec else language.sample_entry,
        contract.EXAMPLES: _EXAMPLES.format(name=title),
        # Last, so that a watcher never sees half a skill.
        contract.DESCRIPTOR: _DESCRIPTOR.format(name=title),
    }
    with Transaction(user.state_folder, [folder], start) as transaction:
        require_free_name(start, name, workspace)
        real = os.path.realpath(folder)
        files = [FileChange(paths.join(real, file), None, text.encode()) for file, text in contents.items()]
        transaction.write(ChangeSet("new", files))
    created = sorted(paths.join(folder, file) for file in contents)
    return NewSkill(Skill(folder), created, paths.join(folder, main), transaction.notes)


def require_free_name(start: str, name: str, workspace: Collection[str] = ()) -> None:
    """A plain name must be new to its project and to these folders. A path allows a namesake elsewhere."""
    folder = _folder_for(start, name)
    parent, wanted = os.path.split(folder)
    require_usable_name(wanted)
    snapshot = Snapshot()
    if os.path.lexists(folder) and (not snapshot.is_dir(folder) or snapshot.names(folder)):
        raise UsageError(f"{paths.relative(folder, start)} already exists. Choose another name.")
    for other in snapshot.names(parent):
        if other != wanted and other.lower() == wanted.lower():
            raise UsageError(f"`{other}` already exists, and names ignore letter case. Choose another.")
    for root in () if os.path.dirname(name) else (*workspace, project_root(snapshot, Skill(folder))):
        for skill in discover(snapshot, root):
            if contract.normalise_name(name) in names_of(snapshot, skill, ANY):
                shown = paths.relative(skill.folder, root)
                raise UsageError(f"The skill in {shown} already answers to `{name}`. Choose another name.")


def _folder_for(start: str, name: str) -> str:
    if os.path.dirname(name):
        return os.path.normpath(os.path.join(start, name))
    own = paths.join(start, contract.SKILLS_FOLDER)
    if os.path.basename(start) == contract.SKILLS_FOLDER and not os.path.isdir(own):
        return paths.join(start, name)
    # Inside a skill, the new one goes beside it: the runtime never looks for a skill within a skill.
    for folder in paths.ancestors(start):
        if os.path.isfile(paths.join(folder, contract.DESCRIPTOR)):
            return paths.join(os.path.dirname(folder), name)
    return paths.join(own, name)
