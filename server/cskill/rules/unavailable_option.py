"""A call passes an option that this runtime generation ignores or refuses.

The recursive generation chooses a model with `tier: 'code'`, and throws on `model: 'code'`. The main
generation chooses with `model: 'code'`, and ignores `tier`. Both ignore `mode`. The main generation's
`executePrompt` ignores `skillName`, and lets the model plan instead.

Use this generation's option.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.loading import Use


@rule("unavailable-option", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("llm-option", "agent-option"):
        generation = context.generation_of(use)
        if context.arguments_runtime in ("any", generation) and (message := _problem(use, generation)):
            yield Finding(message, use.path, use.span)


def _problem(use: Use, generation: contract.Runtime) -> str | None:
    if use.owner == "agent-option":
        if (use.method, use.name, generation) == ("executePrompt", "skillName", "main"):
            return "The main runtime ignores `skillName` and lets the model plan. Use `executeSkill`."
    elif use.name == "mode":
        advice = {"recursive": "`tier`", "main": "`model`"}.get(
            generation, "`tier` (recursive) or `model` (main)"
        )
        return f"The runtime ignores the option `mode`. Choose a model with {advice}."
    elif (use.name, generation) == ("tier", "main"):
        return "The main runtime ignores the option `tier`. Choose a model with `model`."
    elif (use.name, generation) == ("model", "recursive") and use.value in contract.MODEL_TIERS:
        return (
            f"The recursive runtime has no model called `{use.value}`, and throws. Use `tier: '{use.value}'`."
        )
    return None
