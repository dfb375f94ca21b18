"""Finds skills, including those that the runtime would overlook."""

import os
from collections.abc import Mapping

from cskill import contract
from cskill.base import paths
from cskill.files import disk
from cskill.files.snapshot import Snapshot
from cskill.settings.project import FILE_NAME, project_settings
from cskill.skills.ignores import NEVER_SEARCHED, ignores_above, repository_root
from cskill.skills.kind import kinds
from cskill.skills.model import (
    WORKING_FOLDER,
    Skill,
    agent_folder,
    former_root,
    project_of,
    skills_root,
    start_folder,
    whole_agent,
)

_KIND_BY_DESCRIPTOR = {kind.descriptor.lower(): kind for kind in kinds().values()}
_DESCRIPTOR_NAMES = {*_KIND_BY_DESCRIPTOR, *contract.FORMER_DESCRIPTORS}
_SKILL_ROOTS = (contract.SKILLS_FOLDER, contract.FORMER_SKILLS_FOLDER.lower())


def skills_in(snapshot: Snapshot, folder: str) -> list[Skill]:
    """The skills that this very folder describes: one for each descriptor, the Code Skill first."""
    return _described(snapshot, folder, snapshot.names(folder))


def _described(snapshot: Snapshot, folder: str, names: Mapping[str, str]) -> list[Skill]:
    candidates = [
        name
        for name, file_type in names.items()
        if name.lower() in _DESCRIPTOR_NAMES
        and (file_type == disk.FILE or snapshot.is_file(paths.join(folder, name)))
    ]
    if candidates == [contract.DESCRIPTOR]:
        return [Skill(folder)]
    found: dict[str, Skill] = {}
    for name in sorted(candidates):
        kind = _KIND_BY_DESCRIPTOR.get(name.lower())
        if kind and name == kind.descriptor:
            found[kind.name] = Skill(folder, kind.name, name)
    # Elsewhere, a name like `skill.md` or `CSKILL.md` is more likely a page about skills.
    if candidates and not found and _looks_like_a_skill(folder, names):
        name = min(candidates)
        kind = _KIND_BY_DESCRIPTOR.get(name.lower()) or next(
            kind for kind in kinds().values() if kind.claims_former(os.path.basename(folder), names)
        )
        found[kind.name] = Skill(folder, kind.name, name)
    return sorted(found.values(), key=lambda skill: skill.traits.rank)


def _looks_like_a_skill(folder: str, names: Mapping[str, str]) -> bool:
    above = paths.ancestors(os.path.dirname(folder))
    return "src" in names or any(os.path.basename(path).lower() in _SKILL_ROOTS for path in above)


def discover(snapshot: Snapshot, root: str) -> list[Skill]:
    """Every skill in or below a folder, sorted, outside what is ignored."""
    return _searched(snapshot, root)[0]


def unlistable_folders(snapshot: Snapshot, root: str) -> list[str]:
    """The folders that a search had to pass over, because they could not be read."""
    return _searched(snapshot, root)[1]


def _searched(snapshot: Snapshot, root: str) -> tuple[list[Skill], list[str]]:
    return snapshot.memo(("discover", root), lambda: _search(snapshot, root), is_lasting=True)


def _search(snapshot: Snapshot, root: str) -> tuple[list[Skill], list[str]]:
    skills: list[Skill] = []
    unlistable = []
    pending = [(root, ignores_above(snapshot, root), _runtime_reaches(snapshot, root))]
    followed = set()
    has_links = False
    while pending:
        folder, ignores, is_reached = pending.pop()
        names = snapshot.names(folder)
        if not names and snapshot.listing_error(folder):
            unlistable.append(folder)
        described = _described(snapshot, folder, names)
        skills += described
        # The runtime knows nothing of git: from a `skills` folder, it descends until it meets a descriptor.
        is_root = os.path.basename(folder) == contract.SKILLS_FOLDER and ".git" not in names
        is_reached = is_root or (is_reached and not any(skill.is_recognised for skill in described))
        ignores = ignores.entering(snapshot, folder, names)
        for name, file_type in names.items():
            if file_type == disk.FILE or name in NEVER_SEARCHED:
                continue
            child = paths.join(folder, name)
            if ignores.skips(child, by_git=not is_reached):
                continue
            if file_type == disk.DIRECTORY:
                pending.append((child, ignores, is_reached))
            elif snapshot.is_dir(child):
                has_links = True
                if name == contract.SKILLS_FOLDER and snapshot.real(child) not in followed:
                    followed.add(snapshot.real(child))
                    pending.append((child, ignores, is_reached))
                elif skills_root(child) and not paths.is_within(snapshot.real(folder), snapshot.real(child)):
                    skills += skills_in(snapshot, child)
    return sorted(_each_once(snapshot, skills) if has_links else skills), sorted(unlistable)


def _runtime_reaches(snapshot: Snapshot, folder: str) -> bool:
    """Whether the folder lies in a `skills` folder of its own repository, and not inside a skill."""
    root, top = skills_root(folder), repository_root(snapshot, folder)
    if root is None or (top and paths.is_within(top, root)):
        return False
    return owner_of(snapshot, folder) is None


def _each_once(snapshot: Snapshot, skills: list[Skill]) -> list[Skill]:
    """Of the ways to one folder, those inside `skills/` count, and of these the most direct."""
    in_roots = {snapshot.real(skill.folder) for skill in skills if skills_root(skill.folder)}
    once: dict[tuple[str, str], Skill] = {}
    for skill in sorted(skills, key=lambda skill: (snapshot.real(skill.folder) != skill.folder, skill)):
        if skills_root(skill.folder) or snapshot.real(skill.folder) not in in_roots:
            once.setdefault(identity(snapshot, skill), skill)
    return list(once.values())


def identity(snapshot: Snapshot, skill: Skill) -> tuple[str, str]:
    """The same however the skill was reached. A link inside `skills/` is a skill of its own, and a fault."""
    above, name = os.path.split(skill.folder)
    is_in_root = skills_root(skill.folder) is not None
    folder = paths.join(snapshot.real(above), name) if is_in_root else snapshot.real(skill.folder)
    return folder, skill.descriptor_name


def at_real_path(snapshot: Snapshot, skill: Skill) -> Skill:
    """The skill where it really lies, through whichever links it was reached."""
    return skill._replace(folder=snapshot.real(skill.folder))


def home_of(snapshot: Snapshot, skill: Skill) -> str:
    """A `SKILL.md` skill is often linked into each agent's folder, and is one skill to run."""
    return snapshot.real(skill.folder) if skill.traits.is_skill_md else skill.folder


def owner_of(snapshot: Snapshot, path: str) -> Skill | None:
    """The skill whose folder is, or most closely holds, the path."""
    for folder in paths.ancestors(path):
        if found := skills_in(snapshot, folder):
            return next((skill for skill in found if skill.descriptor_path == path), found[0])
    return None


def project_root(snapshot: Snapshot, skill: Skill) -> str:
    """The folder that holds all skills that this one could mean by a name."""
    settings = snapshot.find_upward(skill.folder, FILE_NAME)
    chosen = os.path.dirname(settings) if settings else repository_root(snapshot, skill.folder)
    start = start_folder(skill.folder)
    return chosen if chosen and paths.is_within(start, chosen) else start


def host_root_of(snapshot: Snapshot, folder: str) -> str | None:
    """The one of `skill-roots` that holds a skill's folder."""
    roots = project_settings(snapshot, folder).skill_roots
    return next((root for root in roots if paths.is_within(folder, root)), None)


def usual_start(snapshot: Snapshot, skill: Skill) -> str:
    """Where the agent that has this skill is started, unless the user says otherwise."""
    if skill.is_agent:
        return os.path.dirname(skill.folder)
    if skills_root(skill.folder) is None and host_root_of(snapshot, skill.folder):
        return os.path.dirname(project_settings(snapshot, skill.folder).path or "")
    return start_folder(skill.folder)


def example_start(snapshot: Snapshot, skill: Skill) -> str:
    """Where an example's paths start. A command works in its skill's project, if it has one."""
    if not skill.traits.is_skill_md:
        return usual_start(snapshot, skill)
    searched = agent_folder(snapshot.real(skill.folder))
    project = project_of(searched) if searched else WORKING_FOLDER
    return WORKING_FOLDER if paths.is_within(snapshot.real(os.path.expanduser("~")), project) else project


def takes_commands(snapshot: Snapshot, folder: str) -> bool:
    """Whether the examples in this folder belong to a `SKILL.md`."""
    # Asked by name. To list the folder would make every example rest on all that it holds.
    for kind in kinds().values():
        if any(snapshot.is_file(paths.join(folder, it)) for it in {kind.descriptor, kind.descriptor.lower()}):
            return kind.is_skill_md
    return False


def outermost_root(snapshot: Snapshot, skill: Skill) -> str:
    """The folder above which no file can be told to belong with this skill."""
    root = project_root(snapshot, skill)
    if former := former_root(skill.folder):
        root = min(root, os.path.dirname(former), key=len)
    package = snapshot.find_upward(root, "package.json")
    return repository_root(snapshot, root) or (os.path.dirname(package) if package else root)


def agent_for(snapshot: Snapshot, folder: str) -> Skill:
    """The agent that a user who stands in this folder means."""
    if owner := owner_of(snapshot, folder):
        return whole_agent(usual_start(snapshot, owner))
    for above in paths.ancestors(folder):
        marks = (contract.SKILLS_FOLDER, FILE_NAME, ".git")
        if any(snapshot.kind(paths.join(above, mark)) for mark in marks):
            return whole_agent(above)
    return whole_agent(folder)


def agent_at(snapshot: Snapshot, path: str) -> Skill | None:
    """If the path is a `skills` folder, or the examples that lie directly in one."""
    folder = os.path.dirname(path) if os.path.basename(path).lower() == contract.EXAMPLES else path
    is_root = os.path.basename(folder) == contract.SKILLS_FOLDER and not skills_in(snapshot, folder)
    return whole_agent(os.path.dirname(folder)) if is_root and snapshot.is_dir(folder) else None
