"""`cskill doctor`: what a run would use, and why. It runs no skill and contacts no model."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cskill import __version__
from cskill.cli.run_options import add_engine_options
from cskill.cli.terminal import Paint, count
from cskill.errors import UsageError
from cskill.models.configuration import NO_MODEL_ADVICE, configured_model, has_own_model
from cskill.runtime.engines import choose_engine
from cskill.settings.node import NODE_ADVICE, require_node
from cskill.settings.project import Limits, project_settings
from cskill.settings.user import UserSettings
from cskill.skill import contract
from cskill.skill.library import find_library, runtime_for_running
from cskill.skill.model import Skill
from cskill.text import printable
from cskill.workspace.discovery import skill_named, skills_for_paths
from cskill.workspace.snapshot import Snapshot

EXAMPLES = """\
cskill doctor
cskill doctor shout --format json"""


class Fact(NamedTuple):
    name: str
    value: str
    origin: str | None = None
    """Where the value came from."""
    ok: bool = True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "skill", metavar="SKILL", nargs="?", help="a skill's folder or name (default: all here)"
    )
    add_engine_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    snapshot, user = Snapshot(), UserSettings()
    found = [skill_named(snapshot, arguments.skill)] if arguments.skill else skills_for_paths(snapshot, ["."])
    # With no skill yet, tell what one that was made here would get.
    skills = [skill for skill in found if skill.is_code] or [Skill(os.path.abspath("skills/new"))]
    facts = [
        Fact("cskill", f"{__version__}, on Python {sys.version.split()[0]} at {sys.executable}"),
        *_or_problem("node", lambda: _node(user)),
        *_skill_facts(snapshot, skills, arguments),
        *_or_problem("model", lambda: _model(user, any(find_library(snapshot, skill) for skill in skills))),
        Fact("user settings", user.file_path + ("" if os.path.isfile(user.file_path) else " (absent)")),
    ]
    healthy = all(fact.ok for fact in facts)
    if arguments.format == "json":
        print(json.dumps({"ok": healthy, "facts": [fact._asdict() for fact in facts]}))
    else:
        _print(facts)
    return 0 if healthy else 1


def _or_problem(name: str, facts: Callable[[], Iterator[Fact]]) -> list[Fact]:
    try:
        return list(facts())
    except UsageError as error:
        return [Fact(name, str(error), ok=False)]


def _node(user: UserSettings) -> Iterator[Fact]:
    node = require_node(user)
    try:
        asked = subprocess.run(
            [node.path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
        version = re.match(r"v(\d+)\.(\d+)\S*", asked.stdout.decode(errors="replace"))
    except (OSError, subprocess.TimeoutExpired):
        version = None
    if version is None:
        yield Fact("node", f"{node.path} does not answer as Node does. {NODE_ADVICE}", node.origin, ok=False)
    elif (int(version[1]), int(version[2])) < contract.MINIMUM_NODE:
        yield Fact("node", f"{version[0]} at {node.path} is too old. {NODE_ADVICE}", node.origin, ok=False)
    else:
        yield Fact("node", f"{version[0]} at {node.path}", node.origin)


def _skill_facts(snapshot: Snapshot, skills: list[Skill], arguments: argparse.Namespace) -> list[Fact]:
    """Each distinct fact once. Where skills differ, it says for how many it holds."""
    tally = Counter(fact for skill in skills for fact in _facts_of(snapshot, skill, arguments))
    order = [fact.name for fact in tally]
    return [
        fact if number == len(skills) else fact._replace(value=f"{fact.value}, for {count(number, 'skill')}")
        for fact, number in sorted(tally.items(), key=lambda item: order.index(item[0].name))
    ]


def _facts_of(snapshot: Snapshot, skill: Skill, arguments: argparse.Namespace) -> Iterator[Fact]:
    settings, library = project_settings(snapshot, skill.folder), find_library(snapshot, skill)
    yield Fact("project settings", settings.path or "none")
    for message, line in settings.problems:
        yield Fact("project settings", f"line {line + 1}: {message}", settings.path, ok=False)
    if library:
        generation = "of no known generation" if library.generation == "any" else library.generation
        yield Fact("library", f"{contract.LIBRARY} ({generation}) in {library.folder}")
    else:
        yield Fact("library", f"{contract.LIBRARY} is not installed")
    yield Fact("runtime", *runtime_for_running(snapshot, skill, arguments.runtime))
    try:
        choice = choose_engine(snapshot, skill, arguments.runtime, arguments.engine)
        yield Fact("engine", f"{choice.engine}, as {choice.reason}")
    except UsageError as error:
        yield Fact("engine", str(error), ok=False)
    chosen = settings.limits.timeout != Limits().timeout
    yield Fact("time-out", f"{settings.limits.timeout:g} s", settings.path if chosen else "the default")


def _model(user: UserSettings, has_library: bool) -> Iterator[Fact]:
    model = configured_model(user)
    if model is None:
        yield Fact("model", NO_MODEL_ADVICE)
    else:
        api, url, name, key = model.endpoint
        yield Fact("model", *(name or ("chosen by tier, such as `fast` or `code`", None)))
        yield Fact("model URL", f"{model.endpoint.shown_url} ({api} protocol)", url.origin)
        yield Fact("model key", "set, and not shown", key.origin) if key else Fact("model key", "none")
    if has_library and not has_own_model(user):
        yield Fact(
            "library's model", "on the library engine, skills use the library's own model configuration"
        )


def _print(facts: list[Fact]) -> None:
    paint, width = Paint(sys.stdout), max(len(fact.name) for fact in facts)
    for name, value, origin, ok in facts:
        problem = "" if ok else paint("problem: ", "red")
        source = paint(f"  [{printable(origin)}]", "dim") if origin else ""
        print(f"{paint(name.ljust(width), 'bold')}  {problem}{printable(value)}{source}")
