"""A call passes an option that this runtime ignores or refuses.

The recursive runtime chooses a model with `tier: 'code'`, and throws on `model: 'code'`. The main
runtime chooses with `model: 'code'`, and ignores `tier`. Both ignore `mode`. The main runtime's
`executePrompt` ignores `skillName`, and lets the model plan instead.

Use this runtime's option.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import Runtime
from cskill.languages.loading import Use
from cskill.rules.helpers.edits import Offer, rewrite
from cskill.rules.rule import Finding, rule


@rule("unavailable-option", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("llm-option", "agent-option"):
        runtime = context.runtime_behind(use)
        if runtime and (message := ignored_option(use, runtime)):
            yield _offer(context, use, runtime).with_finding(Finding(message, use.path, use.span))


def _offer(context: Context, use: Use, runtime: Runtime) -> Offer:
    if runtime.is_any:
        return Offer()
    profile, fixes = runtime.profiles[0], context.language.fixes
    if use.owner == "agent-option":
        title = f"Call `{profile.skill_call}`"
        return rewrite(context, title, lambda: fixes.upgrade_call(context.code, use, profile))
    option = profile.tier_option
    return rewrite(context, f"Change to `{option}`", lambda: fixes.rename_member(context.code, use, option))


def ignored_option(use: Use, runtime: Runtime) -> str | None:
    name = runtime.name
    if use.owner == "agent-option":
        is_ignored = runtime.certainly(lambda profile: profile.skill_call != use.method)
        if (use.method, use.name) == ("executePrompt", "skillName") and is_ignored:
            call = runtime.profiles[0].skill_call
            return f"The {name} runtime ignores `skillName` and lets the model plan. Use `{call}`."
        return None
    if runtime.first_with(lambda profile: profile.tier_option == use.name):
        return None
    option = runtime.profiles[0].tier_option
    choices = [f"`{profile.tier_option}` ({profile.name})" for profile in runtime.profiles]
    advice = f"Choose a model with {' or '.join(choices) if runtime.is_any else f'`{option}`'}."
    if use.name == "mode":
        return f"The runtime ignores the option `mode`. {advice}"
    if use.name == "tier":
        return f"The {name} runtime ignores the option `tier`. {advice}"
    if use.name == "model" and use.value in MODEL_TIERS:
        return (
            f"The {name} runtime has no model called `{use.value}`, and throws. Use `{option}: "
            f"'{use.value}'`."
        )
    return None
