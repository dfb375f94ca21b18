"""Chooses the examples that a test runs, and puts together what it found."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from cskill.base import paths
from cskill.base.errors import UsageError
from cskill.base.text import did_you_mean
from cskill.files.snapshot import Snapshot
from cskill.llm.configuration import configured_model, no_model_advice
from cskill.operations.select import Selector
from cskill.settings.user import UserSettings
from cskill.skills.discovery import agent_at, home_of
from cskill.skills.examples import read_examples
from cskill.skills.library import find_library
from cskill.skills.model import Skill, skills_root
from cskill.testing.coverage import FileCoverage, coverage_of
from cskill.testing.results import SkillResults, results_json

if TYPE_CHECKING:
    from cskill.testing.updating import Update


class Selection(NamedTuple):
    chosen: dict[Skill, list[str]]
    """The skills that have something to run or to report, each with the names of its examples."""
    without_examples: list[Skill]


class TestReport(NamedTuple):
    skills: list[SkillResults]
    without_examples: list[Skill]
    requires_examples: bool = False
    coverage: list[FileCoverage] | None = None
    updates: "list[Update] | None" = None

    @property
    def ok(self) -> bool:
        return all(skill.ok for skill in self.skills) and not (
            self.requires_examples and self.without_examples
        )

    def to_json(self, cwd: str) -> dict[str, Any]:
        document = results_json(self.skills, cwd)
        document |= {"ok": self.ok, "withoutExamples": [skill.name for skill in self.without_examples]}
        if self.coverage is not None:
            document["coverage"] = [file.to_json(cwd) for file in self.coverage]
        if self.updates is not None:
            document["updated"] = [
                {
                    "file": paths.relative(it.results.path, cwd),
                    "examples": it.names,
                    "diff": it.diff,
                    "notes": it.remarks,
                }
                for it in self.updates
                if it.names or it.remarks
            ]
        return document


def choose_examples(selector: Selector, arguments: list[str], wanted: list[str] | None) -> Selection:
    skills = _skills(selector, arguments or [os.curdir])
    chosen, known, without = {}, [], []
    for skill in skills:
        found = read_examples(selector.snapshot, skill)
        known += [example.name for example in found.examples]
        names = [example.name for example in found.examples if not wanted or example.name in wanted]
        if names or (found.problems and (not wanted or len(skills) == 1)):
            chosen[skill] = names
        elif not (wanted or skill.is_agent) and has_something_to_run(selector.snapshot, skill):
            without.append(skill)
    for name in wanted or ():
        if name not in known:
            raise UsageError(
                f"There is no example called `{name}`, or it is malformed.{did_you_mean(name, known)}"
            )
    return Selection(chosen, without)


def has_something_to_run(snapshot: Snapshot, skill: Skill) -> bool:
    """A `SKILL.md` that is all prose has not, nor has a sample."""
    if not skill.traits.is_skill_md:
        return skill.traits.can_run
    from cskill.agent_skills.documented import scripts_of
    from cskill.agent_skills.samples import is_sample

    return bool(scripts_of(snapshot, skill)) and not is_sample(snapshot, skill)


def require_live_model(selection: Selection, user: UserSettings) -> None:
    """The library may have models of its own, which only running it would show."""
    snapshot, folders = Snapshot(), [skill.folder for skill in selection.chosen]
    if configured_model(user, *folders) is None and not any(
        find_library(snapshot, skill) for skill in selection.chosen
    ):
        raise UsageError(no_model_advice(user, *folders))


def build_report(
    skills: list[SkillResults],
    without_examples: list[Skill],
    user: UserSettings,
    cwd: str,
    *,
    updates: bool,
    measures_coverage: bool,
    requires_examples: bool = False,
) -> TestReport:
    coverage = coverage_of(skills, without_examples) if measures_coverage else None
    done = None
    if updates:
        from cskill.testing.updating import update_examples

        done = update_examples(skills, user, cwd)
        skills = [update.results for update in done]
    return TestReport(skills, without_examples, requires_examples, coverage, done)


def _skills(selector: Selector, arguments: list[str]) -> list[Skill]:
    """Where a folder has several descriptors, its examples belong to the kind that stands for the folder."""
    by_folder: dict[str, Skill] = {}
    for argument in arguments:
        path = selector.path_of(argument)
        agent = agent_at(selector.snapshot, path)
        if agent and agent.folder != path:
            found = [agent]
        else:
            found = selector.all([argument]) if argument == os.curdir else selector.some(argument)
            roots = filter(None, dict.fromkeys(skills_root(skill.folder) for skill in found))
            agents = (agent_at(selector.snapshot, root) for root in roots if paths.is_within(root, path))
            found += [it for it in agents if it and selector.snapshot.kind(it.descriptor_path)]
        for skill in found:
            folder = home_of(selector.snapshot, skill)
            by_folder[folder] = min(skill, by_folder.get(folder, skill), key=lambda it: it.traits.rank)
    return list(by_folder.values())
