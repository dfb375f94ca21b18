"""The guide for coding agents that write Code Skills, and its copies where those agents look."""

import hashlib
import os
import re
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Literal

from cskill import contract
from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import decode
from cskill.contract.coding_agents import AGENT_DESCRIPTOR, CODING_AGENTS
from cskill.contract.members import Table
from cskill.contract.runtime import Runtime
from cskill.files.snapshot import Snapshot
from cskill.files.writing.atomic_file import Content
from cskill.files.writing.edit_log import EditLog
from cskill.files.writing.journal import ChangedMeanwhile
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.example_keys import DEFAULT_KEYS, EXAMPLE_KEYS, TURN_KEYS
from cskill.skills.ignores import repository_root
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill

Outcome = Literal["written", "current", "kept"]

_NAME = "cskill"
_FRONT_MATTER = f"""\
---
name: {_NAME}
description: Write, check, run and test Code Skills for {contract.LIBRARY}. \
Use when you work in a folder that has a {contract.DESCRIPTOR}, or are asked for a new Code Skill.
---

"""
_SEAL = re.compile(r"(?s)(.*)\n<!-- Written by `cskill guide --install`, format 1: (\w+) -->\n*")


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
        keys="\n".join(f"- `{name}`: {key.meaning}" for name, key in EXAMPLE_KEYS.items()),
        default_keys=_listed(DEFAULT_KEYS),
        turn_keys=_listed(TURN_KEYS),
    )


def install_guide(start: str, user: UserSettings, runtime: str | None = None) -> dict[str, Outcome]:
    """At the top of the project, for each host in question. A copy that was edited is kept."""
    snapshot = Snapshot()
    settings = project_settings(snapshot, start)
    root = repository_root(snapshot, start) or (os.path.dirname(settings.path) if settings.path else start)
    folders = sorted({CODING_AGENTS[host].folders[0] for host in settings.skill_hosts or CODING_AGENTS})
    text = _FRONT_MATTER + guide(start, runtime)
    sealed = f"{text}\n<!-- Written by `cskill guide --install`, format 1: {_digest(text)} -->\n"
    log = EditLog(user.state_folder)
    targets = (paths.join(root, f"{folder}/{_NAME}/{AGENT_DESCRIPTOR}") for folder in folders)
    return {path: _install(path, sealed, log) for path in targets}


def _install(path: str, text: str, log: EditLog) -> Outcome:
    real = os.path.realpath(path)
    log.recover([os.path.dirname(real)])
    present = Snapshot().read(path) if os.path.lexists(path) else None
    if present is not None and not isinstance(present, bytes):
        return "kept"
    if present is not None:
        earlier = decode(present).replace("\r\n", "\n")
        if earlier == text:
            return "current"
        if not (seal := _SEAL.fullmatch(earlier)) or _digest(seal[1]) != seal[2]:
            return "kept"
    try:
        log.write({real: Content(text.encode())}, expected={real: present})
    except ChangedMeanwhile:
        return "kept"
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return "written"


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
