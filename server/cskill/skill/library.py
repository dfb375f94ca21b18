"""Which AchillesAgentLib a skill would use. Told from its files: importing it has side effects."""

import os
from typing import NamedTuple

from cskill import paths
from cskill.settings.project import project_settings
from cskill.skill import contract
from cskill.skill.contract import Runtime
from cskill.skill.model import Skill, find_entry
from cskill.workspace.snapshot import Snapshot

_AGENT_MODULES: dict[Runtime, str] = {
    "main": "MainAgent/MainAgent.mjs",
    "recursive": "RecursiveSkilledAgents/RecursiveSkilledAgent.mjs",
}


class Library(NamedTuple):
    folder: str
    """Its real folder."""
    generation: Runtime
    """`any` if it is not recognisably one of the two."""


class RuntimeChoice(NamedTuple):
    runtime: Runtime
    origin: str
    """Why, in words for the user."""


def find_library(snapshot: Snapshot, skill: Skill) -> Library | None:
    """The library that an import from the skill would reach, or the checkout that the skill lies in."""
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
    return any(snapshot.is_file(paths.join(folder, module)) for module in _AGENT_MODULES.values())


def _library(snapshot: Snapshot, folder: str) -> Library:
    index = snapshot.text(paths.join(folder, "index.mjs")) or snapshot.text(paths.join(folder, "index.js"))
    named = [generation for generation, name in contract.AGENT_CLASSES.items() if name in (index or "")]
    present = [
        generation
        for generation, module in _AGENT_MODULES.items()
        if snapshot.is_file(paths.join(folder, module))
    ]
    found = named if len(named) == 1 else present
    return Library(folder, found[0] if len(found) == 1 else "any")


def choose_runtime(snapshot: Snapshot, skill: Skill, requested: Runtime | None = None) -> RuntimeChoice:
    if requested:
        return RuntimeChoice(requested, "--runtime")
    settings = project_settings(snapshot, skill.folder)
    if settings.runtime:
        return RuntimeChoice(settings.runtime, settings.path or "")
    if library := find_library(snapshot, skill):
        return RuntimeChoice(library.generation, f"the library in {library.folder}")
    return RuntimeChoice("any", f"the default, as {contract.LIBRARY} is not installed")


def runtime_for_running(snapshot: Snapshot, skill: Skill, requested: Runtime | None = None) -> RuntimeChoice:
    """Like `choose_runtime`, but a Python skill always gets the arguments of both generations."""
    if find_entry(snapshot, skill) == contract.PYTHON_ENTRY:
        return RuntimeChoice("any", f"the entry is {contract.PYTHON_ENTRY}")
    return choose_runtime(snapshot, skill, requested)
