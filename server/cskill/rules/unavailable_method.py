"""The action uses a method that the agent or `llmAgent` does not have in this runtime generation.

The generations' agents share few methods. Calling a missing one throws, and behind `?.` the call is skipped
without a word. A method that the code tests for, or replaces with another, is not reported.

Use this generation's method.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.text import did_you_mean

_REPLACEMENTS = {
    "executeSkill": "Use `executePrompt(text, { skillName })`.",
    "executeWithReviewMode": "Use `executeSkill(name, text)`.",
    "reloadSkills": "Use `refreshSkills()`.",
    "refreshSkills": "Use `reloadSkills()`.",
    "getStartDir": "Use `startDir`.",
    "getUserSkills": "Use `getSkills()`.",
}
_OBJECT_METHODS = ("toString", "valueOf", "hasOwnProperty", "constructor", "then")


@rule("unavailable-method", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("agent", "llm"):
        generation = context.generation_of(use)
        if context.arguments_runtime not in ("any", generation):
            continue  # That agent is not passed at all.
        names_in = contract.agent_member_names if use.owner == "agent" else contract.llm_member_names
        known, is_of_other_generation = names_in(generation), use.name in names_in("any")
        if use.name in known or use.name.startswith("_") or use.name in _OBJECT_METHODS:
            continue
        # A host can hang its own data on the agent, so an unknown property proves nothing.
        if use.called or is_of_other_generation:
            owner = "`llmAgent`" if use.owner == "llm" else "The agent"
            where = "either runtime generation" if not is_of_other_generation else f"the {generation} runtime"
            advice = (
                f" {_REPLACEMENTS[use.name]}"
                if use.name in _REPLACEMENTS
                else did_you_mean(use.name, sorted(known))
            )
            yield Finding(f"{owner} has no `{use.name}` in {where}.{advice}", use.path, use.span)
