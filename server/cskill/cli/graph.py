"""`cskill graph`."""

import argparse
import os
import re
import sys
from collections import deque
from collections.abc import Iterator

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.cli.selection import selector_here
from cskill.cli.terminal import escaped_line, print_json
from cskill.cli.wording import user_settings
from cskill.contract.profiles import RUNTIMES
from cskill.operations.graph import Edge, Graph, graph_of
from cskill.skills.discovery import agent_for, owner_of
from cskill.skills.model import Skill

EXAMPLES = """\
cskill graph
cskill graph apps/support --format mermaid"""

_ARROWS = {"allows": "-->", "prepares": "-.->", "calls": "==>"}
_DEEPEST = 20
"""A longer chain starts again at the margin, or its indentation would outgrow the screen."""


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
    path, cwd = selector.path_of(arguments.path), selector.cwd
    owner = owner_of(selector.snapshot, path)
    folder = owner.folder if owner else path
    graph = graph_of(agent_for(selector.snapshot, path), user_settings(), arguments.runtime, cwd, folder)
    if arguments.format == "json":
        print_json(graph.to_json(cwd))
        return 0
    for line in _mermaid(graph) if arguments.format == "mermaid" else _text(graph, cwd):
        print(line)
    for note in graph.notes:
        print(f"note: {escaped_line(note)}", file=sys.stderr)
    return 0


def _text(graph: Graph, cwd: str) -> Iterator[str]:
    edges_from: dict[Skill, list[Edge]] = {}
    for edge in graph.edges:
        edges_from.setdefault(edge.source, []).append(edge)
    not_found, shown = set(graph.not_found), set[Skill]()

    def tree(top: Skill) -> Iterator[str]:
        pending = deque([(top, "", 1)])
        while pending:
            skill, lead, depth = pending.pop()
            edges = edges_from.get(skill, [])
            label = skill.name if skill.traits.has_code else f"{skill.name} ({skill.traits.record_type})"
            if skill in not_found:
                label += f" in {paths.relative(os.path.dirname(skill.folder), cwd)}/"
            if edges and skill in shown:
                label += ", as above"
            elif edges and depth == _DEEPEST:
                label += ", continued below"
                pending.appendleft((skill, "... ", 1))
            else:
                shown.add(skill)
                pending += [(edge.target, f"{edge.kind} ", depth + 1) for edge in reversed(edges)]
            yield f"{'  ' * depth}{lead}{escaped_line(label)}"

    if not graph.skills:
        yield "No skills found. `cskill new NAME` makes one."
        return
    yield "The planner is offered:" if graph.offered else "The planner is offered nothing."
    for skill in graph.offered:
        yield from tree(skill)
    found = [skill for skill in graph.skills if skill not in not_found]
    for heading, skills in (("Not reached from these:", found), ("Not found by the agent:", graph.not_found)):
        if not shown.issuperset(skills):
            yield heading
        for skill in sorted(skills, key=lambda skill: not skill.traits.plans):
            yield from () if skill in shown else tree(skill)


def _mermaid(graph: Graph) -> Iterator[str]:
    nodes = {skill: f"s{number}" for number, skill in enumerate(graph.skills)}
    yield "flowchart LR"
    yield "  planner((planner))"
    for skill, node in nodes.items():
        label = re.sub(r"[^\w .-]", lambda found: f"#{ord(found[0])};", skill.name)
        yield f'  {node}{{{{"{label}"}}}}' if skill.traits.plans else f'  {node}["{label}"]'
    if graph.not_found:
        yield '  subgraph missed["not found by the agent"]'
        yield from (f"    {nodes[skill]}" for skill in graph.not_found)
        yield "  end"
    for skill in graph.offered:
        yield f"  planner --> {nodes[skill]}"
    for source, target, kind in graph.edges:
        if target in nodes:
            yield f"  {nodes[source]} {_ARROWS[kind]}|{kind}| {nodes[target]}"
