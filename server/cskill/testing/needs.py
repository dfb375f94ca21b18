"""What a scratch copy must hold for some runs."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.execution.confinement import system_guard
from cskill.execution.request import RunRequest
from cskill.files.snapshot import Snapshot
from cskill.scratch.blueprint import Needs
from cskill.scratch.own_folders import HOME, path_meant
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.discovery import at_real_path, example_start, outermost_root, project_root, usual_start
from cskill.skills.library import find_entry
from cskill.skills.model import Skill


def needs_of(snapshot: Snapshot, requests: Iterable[RunRequest], user: UserSettings) -> Needs:
    """One copy for runs that share a project."""
    skills, folders, modules, packages, shared, writable = (dict[str, None]() for _ in range(6))
    new_code, project, home, is_alone = dict[str, str](), "", os.path.expanduser("~"), False
    for request in requests:
        skill, start = request.skill, start_of(snapshot, request)
        settings, project = project_settings(snapshot, skill.folder), _project(snapshot, skill, home)
        written = {path_meant(path, start): text for path, text in request.files.items()}
        put = [*written, *(path_meant(path, start) for path in request.fixtures)]
        outside = [it for it in put if not paths.is_within(it, start) and not paths.is_within(it, HOME)]
        shared |= dict.fromkeys(settings.shared)
        writable |= dict.fromkeys(() if request.is_drafted else settings.writable)
        if is_alone := skill.traits.is_skill_md:
            top = installed_top(snapshot, skill)
            skills[top], folders[start] = None, None
            new_code |= _module_type(snapshot, top, start)
            continue
        if skill.folder not in skills:
            packages |= dict.fromkeys(_editable_installs(snapshot, skill, user))
        skills |= dict.fromkeys((skill.folder, *settings.skill_roots))
        folders |= dict.fromkeys((usual_start(snapshot, skill), start, request.cwd or start, *outside))
        modules |= dict.fromkeys(settings.host_setup if request.setup is None else request.setup)
        new_code |= {path: text for path, text in written.items() if path.endswith(contract.CODE_SUFFIXES)}
    for path in writable:
        _require_writable(path)
    return Needs(
        project=project,
        skills=tuple(skills),
        folders=tuple(folders),
        modules=tuple(modules),
        new_code=tuple(new_code.items()),
        packages=tuple(packages),
        shared=tuple(shared),
        writable=tuple(writable),
        home=home,
        has_guard=system_guard.has_system_guard(),
        is_alone=is_alone,
    )


def shared_needs(snapshot: Snapshot, requests: Sequence[RunRequest], user: UserSettings) -> list[Needs]:
    """One for each request, and the same for those that can share a copy."""
    keys = [_copy_key(snapshot, request) for request in requests]
    sharing: dict[Hashable, list[RunRequest]] = {}
    for key, request in zip(keys, requests, strict=True):
        sharing.setdefault(key, []).append(request)
    needs = {key: needs_of(snapshot, group, user) for key, group in sharing.items()}
    return [needs[key] for key in keys]


def _copy_key(snapshot: Snapshot, request: RunRequest) -> Hashable:
    skill = request.skill
    settings = project_settings(snapshot, skill.folder)
    top = installed_top(snapshot, skill) if skill.traits.is_skill_md else None
    # A drafted example gets a copy of what the others may really change.
    is_apart = request.is_drafted and bool(settings.writable)
    return example_start(snapshot, skill), top, settings.path, is_apart


def installed_top(snapshot: Snapshot, skill: Skill) -> str:
    """The real path of all that comes along with a `SKILL.md`."""
    from cskill.agent_skills.installation import installation_of

    return installation_of(snapshot, at_real_path(snapshot, skill)).top


def _module_type(snapshot: Snapshot, top: str, start: str) -> dict[str, str]:
    """A project's own skill stays under that project's `package.json`, which tells how `.js` is read."""
    manifest = (
        snapshot.find_upward(os.path.dirname(top), "package.json") if paths.is_within(top, start) else None
    )
    is_module = manifest and re.search(r'"type"\s*:\s*"module"', snapshot.text(manifest) or "")
    return {paths.join(os.path.dirname(top), "package.json"): '{"type": "module"}'} if is_module else {}


def start_of(snapshot: Snapshot, request: RunRequest) -> str:
    return request.start_dir or example_start(snapshot, request.skill)


def _project(snapshot: Snapshot, skill: Skill, home: str) -> str:
    """A repository of dotfiles, or a stray `package.json`, does not make the home folder a project."""
    roots = (outermost_root(snapshot, skill), project_root(snapshot, skill))
    return next((root for root in roots if not paths.is_within(home, root)), usual_start(snapshot, skill))


def _editable_installs(snapshot: Snapshot, skill: Skill, user: UserSettings) -> tuple[str, ...]:
    """A JavaScript skill may start the project's Python too."""
    if find_entry(snapshot, skill) != contract.PYTHON_ENTRY and not snapshot.find_upward(
        skill.folder, ".venv/pyvenv.cfg"
    ):
        return ()
    from cskill.languages.python.editable import editable_installs
    from cskill.languages.python.environment import environment_for

    return editable_installs(snapshot, environment_for(snapshot, skill, user))


def _require_writable(path: str) -> None:
    """The system's guard can only allow what exists."""
    if os.path.exists(path):
        return
    if os.path.splitext(path)[1]:
        raise UsageError(
            f"`[test] writable` lists {path}, which does not exist. Make it, or list its folder."
        )
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make {path}, which `[test] writable` lists: {error.strerror}.") from None
