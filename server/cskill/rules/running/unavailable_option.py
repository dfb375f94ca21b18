"""A call passes an option that this runtime ignores or refuses.

The recursive runtime chooses a model with `tier: 'code'`, and throws on `model: 'code'`. The main
runtime chooses with `model: 'code'`, and ignores `tier`. Both ignore `mode`. The main runtime's
`executePrompt` ignores `skillName`, and lets the model plan instead.

Use this runtime's option.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Fix
from cskill.contract.members import MODEL_TIERS
from cskill.contract.runtime import Runtime
from cskill.languages.loading import Use
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.rule import Finding, rule


@rule("unavailable-option", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("llm-option", "agent-option"):
        runtime = context.runtime_behind(use)
        if runtime and (message := _problem(use, runtime)):
            yield Finding(message, use.path, use.span, fixes=_fixes(context, use, runtime))


def _fixes(context: Context, use: Use, runtime: Runtime) -> tuple[Fix, ...]:
    profile = runtime.profiles[0]
    if runtime.is_any:
        return ()
    if use.owner == "agent-option":
        return fixed_by(
            f"Call `{profile.skill_call}`", context.language.fixes.upgrade_call(context.code, use, profile)
        )
    # Any other word would be taken for the name of a model, and fail.
    if use.value not in MODEL_TIERS and (use.value is not None or use.name == "mode"):
        return ()
    option = profile.tier_option
    return fixed_by(f"Change to `{option}`", context.language.fixes.rename_member(context.code, use, option))


def _problem(use: Use, runtime: Runtime) -> str | None:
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
