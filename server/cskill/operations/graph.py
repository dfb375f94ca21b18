"""Who may run whom, told from the files alone."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.check.checker import Checker
from cskill.execution.catalogue import AgentScope, Catalogue, record_name
from cskill.files.snapshot import Snapshot
from cskill.operations.check_json import skill_json
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.allow_lists import allowed_names
from cskill.skills.discovery import discover, identity, usual_start
from cskill.skills.kind import Section
from cskill.skills.kinds import orchestrator
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill
from cskill.skills.registry import Registry

_NOT_FOUND = (
    "The agent does not find every skill here, and a check says why. "
    "If your host registers their folder, list it under `skill-roots` in cskill.toml."
)


class Edge(NamedTuple):
    source: Skill
    target: Skill
    kind: Literal["allows", "prepares", "calls"]


class Graph(NamedTuple):
    runtime: str
    skills: list[Skill]
    offered: list[Skill]
    edges: list[Edge]
    notes: list[str]
    not_found: list[Skill]
    """Those of `skills` that the agent does not have."""

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "offered": [skill.name for skill in self.offered],
            "edges": [
                {"from": source.name, "to": target.name, "kind": kind} for source, target, kind in self.edges
            ],
            "skills": [skill_json(skill, cwd) for skill in self.skills],
            "notFound": [paths.relative(skill.folder, cwd) for skill in self.not_found],
            "runtime": self.runtime,
            "notes": self.notes,
        }


def graph_of(
    agent: Skill, user: UserSettings, requested: str | None, cwd: str, folder: str | None = None
) -> Graph:
    """It has the agent's skills, and all others in `folder`, which by default is where the agent starts."""
    snapshot = Snapshot()
    start, runtime = usual_start(snapshot, agent), choose_runtime(snapshot, agent, requested).runtime
    roots = project_settings(snapshot, agent.folder).valid(cwd).skill_roots
    present, searched = discover(snapshot, folder or start), runtime.profiles[-1].skills_folder
    is_former = searched != contract.SKILLS_FOLDER
    if is_former:
        roots = (*(paths.join(above, searched) for above in paths.ancestors(start)), *roots)
    catalogue = Catalogue(AgentScope(agent, start, start, runtime.name, roots))
    found = sorted(catalogue.skills, key=lambda skill: skill.name)
    if is_former:
        found = [skill for skill in found if any(paths.is_within(skill.folder, root) for root in roots)]
    identities = {identity(snapshot, skill) for skill in found}
    not_found = [skill for skill in present if identity(snapshot, skill) not in identities]
    edges: list[Edge] = []
    notes = [_NOT_FOUND] if not_found else []
    listed: set[Skill | None] = set()
    with Checker(snapshot, user, requested) as checker:
        # The others are drawn as they would be if the host registered them too.
        for sources, known in ((found, found), (not_found, [*not_found, *found])):
            registry = Registry(runtime)
            for skill in known:
                registry.register(snapshot, skill)
            tools = {
                name: skill
                for skill in known
                for name in (contract.normalise_name(skill.name), record_name(snapshot, skill, runtime))
            }
            for skill in sources:
                context = checker.context(skill)
                named = {it: catalogue.named(it.name) or registry.named(it.name) for it in context.mentions}
                if sources is found:
                    listed |= {it for at, it in named.items() if at.origin == "allow-list" and it != skill}
                edges += [Edge(skill, it, "calls") for at, it in named.items() if it and at.origin == "call"]
                if skill.traits.plans:
                    edges += _tools_of(context, tools, notes)
                notes += [
                    f"{skill.name} names `{it.name}`, which this agent does not find."
                    for it in named
                    if not named[it]
                ]
    planners = [skill for skill in found if skill.traits.plans]
    if runtime.profiles[-1].hides_orchestrated:
        offered = [skill for skill in found if skill not in listed]
    else:
        offered = planners or found
        notes += [
            "The agent picks an orchestrator by text search. If none fits, it plans over all other skills."
        ] * bool(planners)
    edges, notes = list(dict.fromkeys(edges)), list(dict.fromkeys(notes))
    return Graph(runtime.name, [*found, *not_found], offered, edges, notes, not_found)


def _tools_of(context: Context, tools: Mapping[str, Skill], notes: list[str]) -> Iterator[Edge]:
    skill, descriptor = context.skill, context.descriptor

    def listed_under(section: Section) -> list[Skill] | None:
        if not descriptor.first_key(section.keys):
            return None
        names = (contract.normalise_name(name.text) for name in allowed_names(descriptor, [section]))
        return [tools[name] for name in names if tools.get(name, skill) != skill]

    allowed = listed_under(orchestrator.ALLOWED)
    in_preparation = listed_under(orchestrator.ALLOWED_IN_PREPARATION)
    if allowed is None:
        allowed = [other for other in dict.fromkeys(tools.values()) if other != skill]
        notes.append(f"{skill.name} has no allow-list, so it allows every other skill.")
    prepares = descriptor.first_key(orchestrator.PREPARATION.keys)
    if in_preparation and not prepares:
        notes.append(
            f"{skill.name} lists skills for preparation, but has no Preparation that would use them."
        )
    yield from (Edge(skill, other, "allows") for other in allowed)
    if in_preparation is None:
        in_preparation = allowed if prepares else []
    yield from (Edge(skill, other, "prepares") for other in in_preparation)
