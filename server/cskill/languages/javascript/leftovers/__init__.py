"""What a project's code still does for another version of the library, where no action's flow leads.

A host or a test gets its agent in ways that cannot be followed, so names have to tell. This only advises.
"""

from collections.abc import Iterator, Mapping, Sequence

from cskill import contract
from cskill.base.diagnostics import Related
from cskill.contract.runtime import Runtime
from cskill.languages.interface import SkillCode
from cskill.languages.javascript.fixes.project import Project
from cskill.languages.javascript.leftovers import actions, library, options, titles
from cskill.languages.javascript.leftovers.agent import AgentUses
from cskill.languages.loading import ActionFacts, Use


def leftovers(
    code: SkillCode, runtime: Runtime, skills: Sequence[ActionFacts], folder_names: Mapping[str, str]
) -> Iterator[Use | Related]:
    """A use is for a rule to judge. `folder_names` has what to write for each name that is gone."""
    project = Project(code)
    agent = AgentUses(project, runtime)
    for facts in skills:
        yield from actions.calls_of(project, facts, runtime)
        yield from actions.shared_state(project, facts, runtime)
    words = (contract.ACTION, "execute", "complete", "skill", "agent", *agent.telling, *runtime.lacks("args"))
    for module in project.spelling_any(*words):
        yield from actions.unresolved_calls(module, runtime)
        yield from library.imports(module, runtime)
        yield from agent.in_module(module)
        yield from options.in_calls(project, module, runtime)
        yield from titles.in_strings(project, module, runtime, folder_names)
