"""Who may run whom, told from the files alone."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from cskill import contract
from cskill.analysis.context import Context
from cskill.check.checker import Checker
from cskill.execution.catalogue import AgentScope, Catalogue, record_name
from cskill.files.snapshot import Snapshot
from cskill.operations.check_json import skill_json
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.allow_lists import allowed_names
from cskill.skills.discovery import usual_start
from cskill.skills.kind import Section
from cskill.skills.kinds import orchestrator
from cskill.skills.library import choose_runtime
from cskill.skills.model import Skill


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

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "offered": [skill.name for skill in self.offered],
            "edges": [
                {"from": source.name, "to": target.name, "kind": kind} for source, target, kind in self.edges
            ],
            "skills": [skill_json(skill, cwd) for skill in self.skills],
            "runtime": self.runtime,
            "notes": self.notes,
        }


def graph_of(agent: Skill, user: UserSettings, requested: str | None, cwd: str) -> Graph:
    snapshot = Snapshot()
    start, runtime = usual_start(snapshot, agent), choose_runtime(snapshot, agent, requested).runtime
    roots = project_settings(snapshot, agent.folder).valid(cwd).skill_roots
    catalogue = Catalogue(AgentScope(agent, start, start, runtime.name, roots))
    skills = sorted(catalogue.skills, key=lambda skill: skill.name)
    edges: list[Edge] = []
    notes: list[str] = []
    listed: set[Skill | None] = set()
    with Checker(snapshot, user, requested) as checker:
        for skill in skills:
            context = checker.context(skill)
            named = {mention: catalogue.named(mention.name) for mention in context.mentions}
            listed |= {it for mention, it in named.items() if mention.origin == "allow-list" and it != skill}
            edges += [
                Edge(skill, it, "calls") for mention, it in named.items() if it and mention.origin == "call"
            ]
            if skill.traits.plans:
                edges += _tools_of(context, [other for other in skills if other != skill], notes)
            notes += [
                f"{skill.name} names `{it.name}`, which this agent does not find."
                for it in named
                if not named[it]
            ]
    planners = [skill for skill in skills if skill.traits.plans]
    if runtime.profiles[-1].hides_orchestrated:
        offered = [skill for skill in skills if skill not in listed]
    else:
        offered = planners or skills
        notes += [
            "The agent picks an orchestrator by text search. If none fits, it plans over all other skills."
        ] * bool(planners)
    return Graph(runtime.name, skills, offered, list(dict.fromkeys(edges)), list(dict.fromkeys(notes)))


def _tools_of(context: Context, others: list[Skill], notes: list[str]) -> Iterator[Edge]:
    skill, descriptor = context.skill, context.descriptor

    def listed_under(section: Section) -> list[Skill] | None:
        if not descriptor.first_key(section.keys):
            return None
        by_name = {
            name: other
            for other in others
            for name in (
                contract.normalise_name(other.name),
                record_name(context.snapshot, other, context.runtime),
            )
        }
        names = (contract.normalise_name(name.text) for name in allowed_names(descriptor, [section]))
        return [by_name[name] for name in names if name in by_name]

    allowed = listed_under(orchestrator.ALLOWED)
    in_preparation = listed_under(orchestrator.ALLOWED_IN_PREPARATION)
    if allowed is None:
        allowed = others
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
