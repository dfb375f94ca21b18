"""What a run would use, and why. It runs no skill and contacts no model."""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cskill import __version__, contract
from cskill.base.errors import UsageError
from cskill.base.text import count
from cskill.contract import Engine
from cskill.execution.confinement import system_guard
from cskill.execution.engines import choose_engine
from cskill.files.snapshot import Snapshot
from cskill.languages.known import runtime_for_running
from cskill.languages.node_by_folder import NodeByFolder
from cskill.languages.python.environment import environment_for
from cskill.llm.configuration import configured_model, has_own_model, no_model_advice
from cskill.operations.select import Selector
from cskill.settings.node import node_advice, require_node
from cskill.settings.project import Limits, project_settings
from cskill.settings.user import UserSettings
from cskill.skills.host import host_of
from cskill.skills.library import Library, find_entry, find_library
from cskill.skills.library_files import differences
from cskill.skills.model import Skill, start_folder


class Fact(NamedTuple):
    name: str
    value: str
    origin: str | None = None
    """Where the value came from."""
    ok: bool = True


def gather_facts(
    selector: Selector, argument: str | None, user: UserSettings, runtime: str | None, engine: Engine | None
) -> list[Fact]:
    snapshot = selector.snapshot
    found = selector.some(argument) if argument else selector.all([os.curdir])
    # With no skill yet, tell what one that was made here would get.
    skills = [skill for skill in found if skill.traits.has_code] or [Skill(selector.path_of("skills/new"))]
    return [
        Fact("cskill", f"{__version__}, on Python {sys.version.split()[0]} at {sys.executable}"),
        *_or_problem("node", lambda: _nodes(user, skills)),
        *_tallied([list(_facts_of(snapshot, skill, user, runtime, engine)) for skill in skills]),
        *_or_problem("model", lambda: _model(snapshot, user, skills)),
        Fact("guard", system_guard.describe()),
        Fact("user settings", user.file_path + ("" if os.path.isfile(user.file_path) else " (absent)")),
    ]


def doctor_json(facts: list[Fact]) -> dict[str, object]:
    return {"ok": all(fact.ok for fact in facts), "facts": [fact._asdict() for fact in facts]}


def _or_problem(name: str, facts: Callable[[], Iterator[Fact]]) -> list[Fact]:
    try:
        return list(facts())
    except UsageError as error:
        return [Fact(name, str(error), ok=False)]


def _nodes(user: UserSettings, skills: list[Skill]) -> Iterator[Fact]:
    """A version manager may give each application another."""
    folders = sorted({start_folder(skill.folder) for skill in skills})
    asked = folders if NodeByFolder(user).differ_by_folder else folders[:1]
    return iter(dict.fromkeys(_node(user, folder) for folder in asked))


def _node(user: UserSettings, folder: str) -> Fact:
    node = require_node(user)
    try:
        asked = subprocess.run(
            [node.path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, cwd=folder
        )
        version = re.match(r"v(\d+)\.(\d+)\S*", asked.stdout.decode(errors="replace"))
    except (OSError, subprocess.TimeoutExpired):
        version = None
    if version is None:
        problem = f"{node.path} does not answer as Node does."
    elif (int(version[1]), int(version[2])) < contract.MINIMUM_NODE:
        problem = f"{version[0]} at {node.path} is too old."
    else:
        return Fact("node", f"{version[0]} at {node.path}", node.origin)
    return Fact("node", f"{problem} {node_advice(user)}", node.origin, ok=False)


def _tallied(by_skill: list[list[Fact]]) -> list[Fact]:
    """Each distinct fact once. Where skills differ, it says for how many it holds."""
    tally = Counter(fact for facts in by_skill for fact in facts)
    order = [fact.name for fact in tally]
    return [
        fact
        if number == len(by_skill)
        else fact._replace(value=f"{fact.value}, for {count(number, 'skill')}")
        for fact, number in sorted(tally.items(), key=lambda item: order.index(item[0].name))
    ]


def _library(library: Library | None) -> Iterator[Fact]:
    if library is None:
        yield Fact("library", f"{contract.LIBRARY} is not installed")
        return
    runtime = library.runtime
    version = "of no known version" if runtime.is_any or runtime.doubt else runtime.name
    yield Fact("library", f"{contract.LIBRARY} ({version}) in {library.folder}")
    if runtime.doubt:
        outcome = "Errors that rest on the library's contract are only warnings, and have no fixes."
        yield Fact("library's contract", f"unknown, because {runtime.doubt}. {outcome}")
    elif not runtime.is_any and (found := differences(runtime.profiles[0])):
        yield Fact("library's contract", f"as {runtime.name}, but {'; '.join(found)}", "the library's files")


def _facts_of(
    snapshot: Snapshot, skill: Skill, user: UserSettings, runtime: str | None, engine: Engine | None
) -> Iterator[Fact]:
    settings = project_settings(snapshot, skill.folder)
    yield Fact("project settings", settings.path or "none")
    for message, line in settings.problems:
        yield Fact("project settings", f"line {line + 1}: {message}", settings.path, ok=False)
    yield from _library(find_library(snapshot, skill))
    chosen = runtime_for_running(snapshot, skill, runtime)
    yield Fact("runtime", chosen.runtime.name, chosen.origin or user.name_of("runtime"))
    try:
        choice = choose_engine(snapshot, skill, user, runtime, engine)
        yield Fact("engine", f"{choice.engine}, as {choice.reason}")
    except UsageError as error:
        yield Fact("engine", str(error), ok=False)
    if find_entry(snapshot, skill) == contract.PYTHON_ENTRY:
        python = environment_for(snapshot, skill, user)
        yield Fact("python", python.problem or python.interpreter, python.origin, not python.problem)
    elif skill.traits.is_skill_md and (python := environment_for(snapshot, skill, user)).interpreter:
        yield Fact("python", python.interpreter, python.origin)
    if ploinky := host_of(snapshot, skill.folder).ploinky:
        yield Fact("host", "Ploinky", os.path.join(ploinky.agent, "manifest.json"))
    is_set = settings.limits.timeout != Limits().timeout
    yield Fact("time-out", f"{settings.limits.timeout:g} s", settings.path if is_set else "the default")


def _model(snapshot: Snapshot, user: UserSettings, skills: list[Skill]) -> Iterator[Fact]:
    folders = [skill.folder for skill in skills]
    model = configured_model(user, *folders)
    if model is None:
        yield Fact("model", no_model_advice(user, *folders))
    else:
        api, url, name, key, *_ = model.endpoint
        yield Fact("model", *(name or ("chosen by tier, such as `fast` or `code`", None)))
        yield Fact("model URL", f"{model.endpoint.shown_url} ({api} protocol)", url.origin)
        yield Fact("model key", "set, and not shown", key.origin) if key else Fact("model key", "none")
        if origins := dict.fromkeys(header.origin for _, header in model.endpoint.headers):
            yield Fact("model headers", "set, and not shown", ", ".join(origins))
        if model.endpoint.caution:
            yield Fact("model context", model.endpoint.caution)
    if any(find_library(snapshot, skill) for skill in skills) and not has_own_model(user):
        yield Fact(
            "library's model", "on the library engine, skills use the library's own model configuration"
        )
