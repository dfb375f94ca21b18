"""A new skill that checks clean and passes its own example."""

import os
from collections.abc import Collection
from typing import NamedTuple

from cskill import contract
from cskill.agent_skills.plugins import ANY_HOSTS_MANIFEST, defined_in
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.changes.model import ChangeSet, FileChange
from cskill.changes.transaction import Transaction
from cskill.contract.runtime import ANY
from cskill.files.snapshot import Snapshot
from cskill.languages.interface import Language
from cskill.languages.known import DEFAULT_LANGUAGE
from cskill.operations.new_files import files_of
from cskill.settings.user import UserSettings
from cskill.skills.discovery import discover, project_root, skills_in
from cskill.skills.example_keys import keys_for
from cskill.skills.ignores import repository_root
from cskill.skills.kind import kinds
from cskill.skills.library import find_library
from cskill.skills.model import Skill, agent_folder, skills_root
from cskill.skills.naming import require_standard_name, require_usable_name
from cskill.skills.registry import names_of

NEW_KINDS = tuple(name for name, kind in kinds().items() if kind.has_template)
_EXAMPLES = (
    "# `cskill test` runs these, and `cskill run {folder} {call} --save NAME` adds one.\n\n[[example]]\n"
)


class NewSkill(NamedTuple):
    skill: Skill
    files: list[str]
    main_file: str
    """The one to edit first."""
    trial: str
    """A prompt or a command to try it with."""
    notes: list[str]


def create_skill(
    start: str,
    name: str,
    user: UserSettings,
    *,
    kind: str | None = None,
    language: Language | None = None,
    spec: bool = False,
    workspace: Collection[str] = (),
) -> NewSkill:
    """In the `skills` folder that `start` has or lies in. A name with a `/` is a path from `start`."""
    snapshot, skill = Snapshot(), planned_skill(start, name, kind)
    folder, traits = skill.folder, skill.traits
    if not traits.has_code and (spec or (language and traits.plans)):
        raise UsageError(
            f"Only a Code Skill has specs or an entry, and this one would have {traits.descriptor}. "
            "Choose the kind `cskill`."
        )
    beside = discover(snapshot, os.path.dirname(folder)) if traits.plans else ()
    new = files_of(
        traits,
        language or DEFAULT_LANGUAGE,
        spec=spec,
        neighbours=[it.name for it in beside if it.traits.has_code],
    )
    contents = {
        **new.others,
        contract.EXAMPLES: _EXAMPLES.replace("{call}", keys_for(traits.is_skill_md).call.upper())
        + new.example,
        # Last, so that a watcher never sees half a skill.
        traits.descriptor: new.descriptor,
    }
    with Transaction(user.state_folder, [folder], start) as transaction:
        require_free_name(start, name, kind, workspace)
        real = os.path.realpath(folder)
        texts = {file: text.replace("{folder}", skill.name) for file, text in contents.items()}
        transaction.write(
            ChangeSet("new", [FileChange(paths.join(real, it), None, texts[it].encode()) for it in texts])
        )
    notes = list(transaction.notes)
    if traits.plans and not find_library(snapshot, skill):
        notes.append(f"An orchestrator runs only through {contract.LIBRARY}, which is not installed here.")
    return NewSkill(
        skill, sorted(map(skill.path, contents)), skill.path(new.main or traits.descriptor), new.trial, notes
    )


def planned_skill(start: str, name: str, kind: str | None) -> Skill:
    """With no kind, the one that is loaded where it will lie."""
    folder = _folder_for(start, name)
    is_for_coding_agents = agent_folder(folder) or _plugin_around(os.path.dirname(folder))
    traits = kinds()[kind or ("skill" if is_for_coding_agents else "cskill")]
    return Skill(folder, traits.name, traits.descriptor)


def require_free_name(
    start: str, name: str, kind: str | None = None, workspace: Collection[str] = ()
) -> None:
    """A plain name must be new to its project and to these folders. A path allows a namesake elsewhere."""
    planned = planned_skill(start, name, kind)
    folder = planned.folder
    parent, wanted = os.path.split(folder)
    (require_standard_name if planned.traits.is_skill_md else require_usable_name)(wanted)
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
    # Inside a skill, the new one goes beside it: no host looks for a skill within a skill.
    snapshot = Snapshot()
    for folder in paths.ancestors(start):
        described = [it for it in skills_in(snapshot, folder) if it.is_recognised]
        # A SKILL.md may also stand at the top of a whole project.
        if described and (not described[0].traits.is_skill_md or skills_root(folder)):
            return paths.join(os.path.dirname(folder), name)
    return paths.join(own, name)


def _plugin_around(folder: str) -> bool:
    snapshot = Snapshot()
    top = repository_root(snapshot, folder)
    above = (it for it in paths.ancestors(folder) if not top or paths.is_within(it, top))
    manifests = (
        part.manifest for it in above for parts in defined_in(snapshot, it).values() for part in parts
    )
    # An application with Code Skills may have a `plugin.json` for some other tool.
    return any(it != ANY_HOSTS_MANIFEST for it in manifests)
