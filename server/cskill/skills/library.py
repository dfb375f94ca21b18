"""Which AchillesAgentLib a skill would use. Told from its files: importing it has side effects."""

import os
from typing import NamedTuple

from cskill import contract
from cskill.base import paths
from cskill.contract.runtime import ANY, BY_NAME, Runtime
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings
from cskill.skills.host import host_of
from cskill.skills.model import Skill


class Library(NamedTuple):
    folder: str
    """Its real folder."""
    runtime: Runtime
    """`any` if it is not recognisably one version."""


class RuntimeChoice(NamedTuple):
    runtime: Runtime
    origin: str | None
    """Why, in words for the user. None if the caller asked for it."""


def find_library(snapshot: Snapshot, skill: Skill) -> Library | None:
    """The host's copy, else the one that an import would reach, else the checkout that the skill lies in."""
    ploinky = host_of(snapshot, skill.folder).ploinky
    if ploinky and ploinky.library:
        return _library(snapshot, ploinky.library)
    folder = snapshot.real(skill.folder)
    return _installed_in(snapshot, folder) or _at_or_above(snapshot, os.path.dirname(folder))


def _at_or_above(snapshot: Snapshot, start: str) -> Library | None:
    def search() -> Library | None:
        for folder in paths.ancestors(start):
            if library := _installed_in(snapshot, folder):
                return library
            if _has_agent_module(snapshot, folder) and snapshot.is_dir(paths.join(folder, "LLMAgents")):
                return _library(snapshot, folder)
        return None

    return snapshot.memo(("library", start), search)


def _installed_in(snapshot: Snapshot, folder: str) -> Library | None:
    packages = paths.join(folder, "node_modules")
    if snapshot.is_dir(packages):
        for name in contract.LIBRARY_NAMES:
            if snapshot.is_dir(path := paths.join(packages, name)):
                return _library(snapshot, snapshot.real(path))
    return None


def _has_agent_module(snapshot: Snapshot, folder: str) -> bool:
    return any(snapshot.is_file(paths.join(folder, profile.agent_module)) for profile in ANY.profiles)


def _library(snapshot: Snapshot, folder: str) -> Library:
    from cskill.skills.library_files import read_runtime

    return snapshot.memo(("library in", folder), lambda: Library(folder, read_runtime(snapshot, folder)))


def choose_runtime(snapshot: Snapshot, skill: Skill, requested: str | None = None) -> RuntimeChoice:
    """The installed library has the last word on the version that it is, and none on another."""
    settings = project_settings(snapshot, skill.folder)
    named, origin = (requested, None) if requested else (settings.runtime, settings.path)
    library = find_library(snapshot, skill) if named != ANY.name else None
    if library and library.runtime.name == named:
        # Where its files leave discovery open, the user has said which version's holds.
        return RuntimeChoice(library.runtime._replace(guesses_discovery=False), origin)
    if named:
        return RuntimeChoice(BY_NAME[named], origin)
    if library:
        return RuntimeChoice(library.runtime, f"the library in {library.folder}")
    return RuntimeChoice(ANY, f"the default, as {contract.LIBRARY} is not installed")


def find_entry(snapshot: Snapshot, skill: Skill, runtime: Runtime | None = None) -> str | None:
    """The file that would be loaded, from the skill's folder."""
    if not skill.traits.has_code:
        return None
    entries = (runtime or choose_runtime(snapshot, skill).runtime).entries
    return next((entry for entry in entries if snapshot.is_file(skill.path(entry))), None)
