"""The guide for coding agents that write skills, and its copies where those agents look."""

import hashlib
import os
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Literal

from cskill import contract
from cskill.base import paths
from cskill.base.lazy_pattern import lazy_pattern
from cskill.changes.model import ChangeSet, FileChange
from cskill.changes.transaction import Transaction
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, folders_reaching
from cskill.contract.members import Table
from cskill.contract.runtime import Runtime
from cskill.files.atomic_file import read_data
from cskill.files.snapshot import Snapshot
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.example_keys import FOR_COMMANDS, FOR_PROMPTS
from cskill.skills.ignores import repository_root
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill

Outcome = Literal["written", "current", "kept"]

_NAME = "cskill"
_FRONT_MATTER = f"""\
---
name: {_NAME}
description: Write, check, run and test Code Skills for {contract.LIBRARY}, and {AGENT_DESCRIPTOR} skills. \
Use when you work in a folder that has either a {contract.DESCRIPTOR} or a {AGENT_DESCRIPTOR}, \
or are asked for a new skill.
---

"""
_SEAL = lazy_pattern(r"(?s)(.*)\n<!-- Written by `cskill guide --install`, format 1: (\w+) -->\n*")


def guide(folder: str, runtime: str | None = None) -> str:
    """For the version of the library that a new skill in `folder` would meet."""
    skill = Skill(paths.join(folder, f"{contract.SKILLS_FOLDER}/{_NAME}"))
    chosen = choose_runtime(Snapshot(), skill, runtime).runtime
    entries = (entry for entry in chosen.entries if entry in contract.JAVASCRIPT_ENTRIES)
    return Template(files(__package__).joinpath("guide.md").read_text("utf-8")).substitute(
        library=contract.LIBRARY,
        skills=contract.SKILLS_FOLDER,
        descriptor=contract.DESCRIPTOR,
        action=contract.ACTION,
        specs=contract.SPECS_FOLDER,
        examples=contract.EXAMPLES,
        entries=" or ".join(f"`{entry}`" for entry in entries),
        args=_members(chosen, "args"),
        llm=_members(chosen, "llm"),
        agent=_members(chosen, "agent", "executePrompt", "executeSkill", "getSkillRecord", "startDir"),
        keys="\n".join(f"- `{name}`: {key.meaning}" for name, key in FOR_PROMPTS.example.items()),
        default_keys=_listed(FOR_PROMPTS.defaults),
        turn_keys=_listed(FOR_PROMPTS.turn),
        command_keys=_listed(FOR_COMMANDS.example),
    )


def install_guide(
    start: str, user: UserSettings, runtime: str | None = None
) -> tuple[dict[str, Outcome], list[str]]:
    """At the top of the project, for each host in question. An edited copy is kept. Gives notes too."""
    snapshot = Snapshot()
    settings = project_settings(snapshot, start)
    root = repository_root(snapshot, start) or (os.path.dirname(settings.path) if settings.path else start)
    folders = folders_reaching(settings.skill_hosts)
    text = _FRONT_MATTER + guide(start, runtime)
    sealed = f"{text}\n<!-- Written by `cskill guide --install`, format 1: {_digest(text)} -->\n"
    targets = [paths.join(root, f"{folder}/{_NAME}/{AGENT_DESCRIPTOR}") for folder in folders]
    with Transaction(user.state_folder, targets, start) as transaction:
        outcomes = {path: _outcome(path, sealed) for path in targets}
        # One agent's folder is often a link to another's.
        written = sorted({os.path.realpath(path) for path in targets if outcomes[path] == "written"})
        transaction.write(
            ChangeSet("guide", [FileChange(it, read_data(it), sealed.encode()) for it in written])
        )
    return outcomes, transaction.notes


def _outcome(path: str, text: str) -> Outcome:
    if not os.path.lexists(path):
        return "written"
    earlier = (Snapshot().text(path) or "").replace("\r\n", "\n")
    if earlier == text:
        return "current"
    return "written" if (seal := _SEAL.fullmatch(earlier)) and _digest(seal[1]) == seal[2] else "kept"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _members(runtime: Runtime, table: Table, *chosen: str) -> str:
    lines = []
    for name, signature, doc, profiles in runtime.members(table):
        shape = f"`{name}{signature}`" if signature.startswith("(") else f"`{name}` ({signature})"
        only = f" Only on the {' or '.join(profiles)} runtime." * (len(profiles) < len(runtime.profiles))
        lines += [f"- {shape}: {doc}{only}"] if name in chosen or not chosen else []
    return "\n".join(lines)


def _listed(keys: Iterable[str]) -> str:
    return ", ".join(f"`{key}`" for key in keys)
