"""Finds skills, including those that the runtime would overlook."""

import os
from collections.abc import Iterable, Mapping

from cskill import paths
from cskill.errors import UsageError
from cskill.settings.project import FILE_NAME
from cskill.skill import contract
from cskill.skill.model import Skill, read_descriptor, skills_root, start_folder
from cskill.text import did_you_mean
from cskill.workspace import disk
from cskill.workspace.ignores import NEVER_SEARCHED, ignores_above, repository_root
from cskill.workspace.snapshot import Snapshot

_KIND_BY_DESCRIPTOR = {kind.descriptor.lower(): kind.name for kind in contract.KINDS.values()}
_DESCRIPTOR_NAMES = {*_KIND_BY_DESCRIPTOR, *contract.FORMER_DESCRIPTORS}
_SKILL_ROOTS = (contract.SKILLS_FOLDER, contract.FORMER_SKILLS_FOLDER.lower())


def skills_in(snapshot: Snapshot, folder: str) -> list[Skill]:
    """The skills that this very folder describes: one for each descriptor, the Code Skill first."""
    return _described(snapshot, folder, snapshot.names(folder))


def _described(snapshot: Snapshot, folder: str, names: Mapping[str, str]) -> list[Skill]:
    candidates = [
        name
        for name, entry in names.items()
        if name.lower() in _DESCRIPTOR_NAMES
        and (entry == disk.FILE or snapshot.is_file(paths.join(folder, name)))
    ]
    if candidates == [contract.DESCRIPTOR]:
        return [Skill(folder)]
    found: dict[str, Skill] = {}
    for name in sorted(candidates):
        kind = _KIND_BY_DESCRIPTOR.get(name.lower())
        if kind and name == contract.KINDS[kind].descriptor:
            found[kind] = Skill(folder, kind, name)
    # Elsewhere, a name like `skill.md` or `CSKILL.md` is more likely a page about skills.
    if candidates and not found and _looks_like_a_skill(folder, names):
        name = min(candidates)
        former = "cskill" if "src" in names or contract.SPECS_FOLDER in names else "dcgskill"
        kind = _KIND_BY_DESCRIPTOR.get(name.lower(), former)
        found[kind] = Skill(folder, kind, name)
    return sorted(found.values(), key=lambda skill: not skill.is_code)


def _looks_like_a_skill(folder: str, names: Mapping[str, str]) -> bool:
    above = paths.ancestors(os.path.dirname(folder))
    return "src" in names or any(os.path.basename(path).lower() in _SKILL_ROOTS for path in above)


def discover(snapshot: Snapshot, root: str) -> list[Skill]:
    """Every skill in or below a folder, sorted, outside what is ignored."""
    return snapshot.memo(("discover", root), lambda: _search(snapshot, root))[0]


def unlistable_folders(snapshot: Snapshot, root: str) -> list[str]:
    """The folders that a search had to pass over, because they could not be read."""
    return snapshot.memo(("discover", root), lambda: _search(snapshot, root))[1]


def _search(snapshot: Snapshot, root: str) -> tuple[list[Skill], list[str]]:
    skills: list[Skill] = []
    unlistable = []
    pending = [(root, ignores_above(snapshot, root))]
    followed = set()
    has_links = False
    while pending:
        folder, ignores = pending.pop()
        names = snapshot.names(folder)
        if not names and snapshot.listing_error(folder):
            unlistable.append(folder)
        skills += _described(snapshot, folder, names)
        ignores = ignores.entering(snapshot, folder, names)
        for name, entry in names.items():
            if entry == disk.FILE or name in NEVER_SEARCHED:
                continue
            child = paths.join(folder, name)
            if ignores.skips(child):
                continue
            if entry == disk.DIRECTORY:
                pending.append((child, ignores))
            elif snapshot.is_dir(child):
                has_links = True
                if name == contract.SKILLS_FOLDER and snapshot.real(child) not in followed:
                    followed.add(snapshot.real(child))
                    pending.append((child, ignores))
                elif skills_root(child) and not paths.is_within(snapshot.real(folder), snapshot.real(child)):
                    skills += skills_in(snapshot, child)
    return sorted(_each_once(snapshot, skills) if has_links else skills), sorted(unlistable)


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


def registered_in(snapshot: Snapshot, root: str) -> list[Skill]:
    """What the runtime registers from one `skills` folder: it stops at a descriptor and follows no link."""
    skills = []
    pending = [root]
    while pending:
        folder = pending.pop()
        # One question is quicker than a listing, when checking one skill among thousands.
        if folder != root and snapshot.is_file(paths.join(folder, contract.DESCRIPTOR)):
            skills.append(Skill(folder))
            continue
        names = snapshot.names(folder)
        found = [skill for skill in _described(snapshot, folder, names) if skill.is_recognised]
        if found and folder != root:
            skills += found
            continue
        folders = (name for name, entry in names.items() if entry == disk.DIRECTORY)
        pending += (paths.join(folder, name) for name in folders if name not in NEVER_SEARCHED)
    return sorted(skills)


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
    start = start_folder(skill.folder) if skills_root(skill.folder) else os.path.dirname(skill.folder)
    return chosen if chosen and paths.is_within(start, chosen) else start


def skills_for_paths(snapshot: Snapshot, arguments: Iterable[str]) -> list[Skill]:
    """The skills under each folder, or else the skill that a path belongs to; each skill once."""
    found: dict[tuple[str, str], Skill] = {}
    for argument in arguments:
        path = os.path.abspath(argument)
        if snapshot.kind(path) is None:
            named = [skill.folder for skill in discover(snapshot, os.getcwd()) if skill.name == argument]
            hint = f" Did you mean {paths.relative(named[0], os.getcwd())}?" if named else ""
            raise UsageError(f"There is no file or folder {argument}.{hint}")
        if snapshot.is_dir(path) and (error := snapshot.listing_error(path)):
            raise UsageError(f"Cannot read the folder {argument}: {error.reason}.")
        skills = discover(snapshot, path) if snapshot.is_dir(path) else []
        if not skills and (owner := owner_of(snapshot, path)):
            skills = [owner]
        for skill in skills:
            found.setdefault(identity(snapshot, skill), skill)
    return sorted(found.values())


def skill_named(snapshot: Snapshot, argument: str, start: str | None = None) -> Skill:
    """The skill that a command's `SKILL` means: a path in it, or a name that it answers to."""
    start = start or os.getcwd()
    path = os.path.normpath(os.path.join(start, argument))
    is_path = argument in (os.curdir, os.pardir) or bool(os.path.dirname(argument))
    if is_path or skills_in(snapshot, path) or snapshot.is_file(path):
        if snapshot.kind(path) is None:
            raise UsageError(f"There is no file or folder {argument}.")
        if owner := owner_of(snapshot, path):
            return owner
        if is_path:
            raise UsageError(f"{argument} is not a skill: it has no {contract.DESCRIPTOR}.")
    inside = owner_of(snapshot, start)
    skills = discover(snapshot, project_root(snapshot, inside) if inside else start)
    wanted = contract.normalise_name(argument)
    matches = (
        [skill for skill in skills if skill.name == argument]
        or [skill for skill in skills if wanted and contract.normalise_name(skill.name) == wanted]
        or [skill for skill in skills if wanted in names_of(snapshot, skill, "any")]
    )
    matches = [skill for skill in matches if skill.is_code] or matches
    matches = [skill for skill in matches if not snapshot.is_link(skill.folder)] or matches
    if len(matches) > 1:
        folders = ", ".join(paths.relative(skill.folder, start) for skill in matches)
        raise UsageError(f"Several skills are called `{argument}`: {folders}. Give the folder instead.")
    if not matches:
        hint = did_you_mean(argument, [skill.name for skill in skills]) or " `cskill list` shows the skills."
        raise UsageError(f"There is no skill called `{argument}`.{hint}")
    return matches[0]


def names_of(snapshot: Snapshot, skill: Skill, runtime: contract.Runtime) -> set[str]:
    """The normalised names that a skill answers to."""
    title = None if runtime == "main" else read_descriptor(snapshot, skill).title
    return contract.aliases(skill.name, title, skill.kind, runtime)
