"""Every skill with its state, for a list of skills or of tests."""

from collections import Counter
from typing import NamedTuple

from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.check.live import LiveCheck
from cskill.check.state import CAUSES, skill_state
from cskill.contract import EXAMPLES
from cskill.files.snapshot import Snapshot
from cskill.ide.lenses import is_all_prose, owns_its_runs
from cskill.ide.model import Place
from cskill.skills.allow_lists import allowed_names
from cskill.skills.examples import Examples, read_examples
from cskill.skills.freshness import find_modules
from cskill.skills.library import find_entry
from cskill.skills.model import Skill, agents_of, skills_root, start_folder


class Contents(NamedTuple):
    entry: str | None
    specs: int
    stale: int
    examples: Examples
    runs: bool = True
    changed_spec: str | None = None


class SkillSummary(NamedTuple):
    skill: Skill
    state: str
    errors: int
    warnings: int
    contents: Contents
    first_problem: Place | None = None
    """What explains its state, or else its first warning."""
    allows: tuple[Skill, ...] = ()
    """The skills that its lists name."""


class Overview:
    """Asked after every edit, so it works out again only the summaries that the edit reached."""

    def __init__(self, live: LiveCheck) -> None:
        self._live = live
        self._known: dict[Skill, tuple[list[Diagnostic], SkillSummary]] = {}

    def summaries(self) -> list[SkillSummary]:
        self._known = {skill: self._summarise(skill) for skill in self._live.skills}
        return [self._with_allowed(summary) for _, summary in self._known.values()] + self._agents()

    def _agents(self) -> list[SkillSummary]:
        """One for each `skills` folder that holds a skill which an agent can run."""
        skills = (it for it in self._live.skills if it.traits.can_run and not it.traits.is_skill_md)
        return [self._summarise_agent(agent) for agent in agents_of(skills)]

    def _summarise_agent(self, agent: Skill) -> SkillSummary:
        snapshot = self._live.snapshot
        diagnostics = self._live.diagnostics_in(snapshot.real(agent.path(EXAMPLES)))
        return _summary(agent, "ready", _contents(snapshot, agent), diagnostics)

    def _with_allowed(self, summary: SkillSummary) -> SkillSummary:
        """Not kept, as it changes with the other skills."""
        if not summary.skill.traits.skill_lists:
            return summary
        context = self._live.checker.context(summary.skill)
        names = allowed_names(context.descriptor, summary.skill.traits.skill_lists)
        named = (other for name in names for other in context.other_skills.named(name.text)[:1])
        return summary._replace(allows=tuple(dict.fromkeys(named)))

    def _summarise(self, skill: Skill) -> tuple[list[Diagnostic], SkillSummary]:
        snapshot, diagnostics = self._live.snapshot, self._live.diagnostics_of(skill)
        contents = snapshot.memo(("contents", skill), lambda: _contents(snapshot, skill), is_lasting=True)
        known = self._known.get(skill)
        if known and known[0] is diagnostics and known[1].contents is contents:
            return known
        # A skill's check also reports on the whole agent's examples, which have a summary of their own.
        root = skills_root(skill.folder)
        own = [found for found in diagnostics if not root or found.path != paths.join(root, EXAMPLES)]
        return diagnostics, _summary(skill, skill_state(snapshot, skill, own), contents, own)


def _summary(skill: Skill, state: str, contents: Contents, diagnostics: list[Diagnostic]) -> SkillSummary:
    faults = _each_once(diagnostics)
    counts = Counter(found.severity for found in faults)
    causes = [it for it in faults if it.severity == "error" or it.rule == CAUSES.get(state)]
    places = [Place(it.path, it.span) for it in sorted(causes, key=lambda it: it.severity != "error")]
    if state == "stale" and contents.changed_spec:  # Its rule may be silenced.
        places.append(Place(contents.changed_spec))
    places += (Place(it.path, it.span) for it in faults if it.severity == "warning")
    return SkillSummary(skill, state, counts["error"], counts["warning"], contents, next(iter(places), None))


def _each_once(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A fault in a helper is also marked at the import that leads to it."""
    places = {(found.rule, found.path, found.span) for found in diagnostics}
    return [
        found
        for found in diagnostics
        if not any(
            (found.rule, it.path, it.span) in places and it.path != found.path for it in found.related[:1]
        )
    ]


def base_folder(skill: Skill, roots: list[str]) -> str:
    """The folder from which a skill's paths are shown."""
    return next((root for root in roots if paths.is_within(skill.folder, root)), start_folder(skill.folder))


def _contents(snapshot: Snapshot, skill: Skill) -> Contents:
    if not owns_its_runs(snapshot, skill):
        return Contents(None, 0, 0, Examples(""), runs=False)
    if not skill.traits.has_code:
        return Contents(None, 0, 0, read_examples(snapshot, skill), runs=not is_all_prose(snapshot, skill))
    entry, modules = find_entry(snapshot, skill), find_modules(snapshot, skill)
    stale = sum(module.is_stale for module in modules)
    changed = next((module.spec.path for module in modules if module.spec_changed), None)
    examples = read_examples(snapshot, skill)
    return Contents(entry and skill.path(entry), len(modules), stale, examples, changed_spec=changed)
