"""`cskill graph`."""

import argparse
import os
import re
import sys
from collections.abc import Iterator

from cskill.base.errors import UsageError
from cskill.cli.selection import selector_here
from cskill.cli.terminal import escaped_line, print_json
from cskill.cli.wording import user_settings
from cskill.contract.profiles import RUNTIMES
from cskill.operations.graph import Graph, graph_of
from cskill.skills.discovery import agent_for
from cskill.skills.model import Skill

EXAMPLES = """\
cskill graph
cskill graph apps/support --format mermaid"""

_ARROWS = {"allows": "-->", "prepares": "-.->", "calls": "==>"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", nargs="?", default=".", help="the agent's start folder, or a path below it")
    add(
        "--runtime",
        choices=RUNTIMES,
        help="the version of the library (default: cskill.toml, else the library's)",
    )
    add("--format", choices=("text", "json", "mermaid"), default="text")


def execute(arguments: argparse.Namespace) -> int:
    if not os.path.exists(arguments.path):
        raise UsageError(f"There is no file or folder {arguments.path}.")
    selector = selector_here()
    agent, cwd = agent_for(selector.snapshot, selector.path_of(arguments.path)), selector.cwd
    graph = graph_of(agent, user_settings(), arguments.runtime, cwd)
    if arguments.format == "json":
        print_json(graph.to_json(cwd))
        return 0
    for line in _mermaid(graph) if arguments.format == "mermaid" else _text(graph):
        print(line)
    for note in graph.notes:
        print(f"note: {escaped_line(note)}", file=sys.stderr)
    return 0


def _text(graph: Graph) -> Iterator[str]:
    shown: set[Skill] = set()

    def tree(skill: Skill, lead: str, depth: int) -> Iterator[str]:
        edges = [edge for edge in graph.edges if edge.source == skill]
        kind = "" if skill.traits.has_code else f" ({skill.traits.record_type})"
        is_repeat = skill in shown
        repeat = ", as above" if is_repeat and edges else ""
        yield f"{'  ' * depth}{lead}{escaped_line(skill.name)}{kind}{repeat}"
        shown.add(skill)
        for edge in [] if is_repeat else edges:
            yield from tree(edge.target, f"{edge.kind} ", depth + 1)

    if not graph.skills:
        yield "No skills found. `cskill new NAME` makes one."
        return
    yield "The planner is offered:"
    for skill in graph.offered:
        yield from tree(skill, "", 1)
    if others := [skill for skill in graph.skills if skill not in shown]:
        yield "Not reached from these:"
        for skill in others:
            yield from () if skill in shown else tree(skill, "", 1)


def _mermaid(graph: Graph) -> Iterator[str]:
    nodes = {skill: f"s{number}" for number, skill in enumerate(graph.skills)}
    yield "flowchart LR"
    yield "  planner((planner))"
    for skill, node in nodes.items():
        label = re.sub(r"[^\w .-]", lambda found: f"#{ord(found[0])};", skill.name)
        yield f'  {node}{{{{"{label}"}}}}' if skill.traits.plans else f'  {node}["{label}"]'
    for skill in graph.offered:
        yield f"  planner --> {nodes[skill]}"
    for source, target, kind in graph.edges:
        if target in nodes:
            yield f"  {nodes[source]} {_ARROWS[kind]}|{kind}| {nodes[target]}"
