"""The action reads a field of `args` that this runtime does not pass.

The recursive runtime passes `recursiveAgent`, `sessionMemory`, `user` and `attachments`; the main
runtime passes `mainAgent`, `model` and `signal`. The others are `undefined`, and behind `?.` the code
that needs them is skipped without a word. A field that is one of several choices, as in
`args.mainAgent ?? args.recursiveAgent`, is not reported.

A skill's record and its descriptor have known fields too. Only recursive adds `sessionMemory` to `context`,
and `subsystem` and `reviewMode` to the result of a call. A property of the agent that is read from `args`
is a hint.

Use this runtime's field. If your host puts the field in `context`, list it under `host-fields`.
"""

from collections.abc import Iterator
from functools import cache

from cskill.analysis.context import Context
from cskill.contract.runtime import AGENT_FIELDS, ANY, Runtime
from cskill.languages.loading import Use
from cskill.rules.helpers.edits import Offer, field_renamed, is_fallback_for
from cskill.rules.rule import Finding, rule

_OF_THE_AGENT = {
    "modelConfig",
    "tierConfig",
    "subsystemFactory",
    *(it.name for it in ANY.members("agent")),
} - {"llmAgent"}


@rule("unavailable-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    yield from _of_the_agent(context)
    yield from _of_other_values(context)
    runtime, uses = context.arguments_runtime, context.unguarded_uses("args")
    if runtime.is_any or not uses:
        return
    lacking = runtime.lacks("args") - set(context.settings.host_fields)
    (profile,) = runtime.profiles
    renaming = cache(lambda old, new: field_renamed(context, old, new))
    for use in (it for it in uses if it.name in lacking):
        advice = " It arrives only if the caller puts it in `context`." if profile.copies_context else ""
        offer = Offer()
        if use.name in AGENT_FIELDS and profile.agent_field:
            if is_fallback_for(context, use, profile.agent_field):
                continue
            advice, offer = f" Use `{profile.agent_field}`.", renaming(use.name, profile.agent_field)
        message = f"The {runtime.name} runtime passes no `{use.name}`.{advice}"
        yield offer.with_finding(Finding(message, use.path, use.span))


def _of_other_values(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("record", "descriptor", "context", "result", "answer"):
        # A record is the same whichever agent gave it.
        runtime = context.runtime if use.owner in ("record", "descriptor") else context.runtime_behind(use)
        is_from_the_host = use.owner == "context" and use.name in context.settings.host_fields
        if runtime and not is_from_the_host and (message := missing_field(use, runtime)):
            yield Finding(message, use.path, use.span)


def missing_field(use: Use, runtime: Runtime) -> str | None:
    """What to say of a field of a record, a descriptor, a context or a result, if the runtime gives none."""
    if use.called or use.name.startswith("_") or runtime.doubt:
        return None
    if use.owner in ("record", "descriptor") and use.name not in runtime.member_names(use.owner):
        fields = ", ".join(f"`{member.name}`" for member in runtime.members(use.owner))
        return f"A skill's {use.owner} has no `{use.name}`. It has {fields}."
    if use.owner == "context" and use.name in runtime.lacks(use.owner):
        return f"The {runtime.name} runtime adds no `{use.name}` to `context`. The caller must put it there."
    if use.owner in ("result", "answer") and use.name in runtime.lacks(use.owner):
        return f"On the {runtime.name} runtime, the result of this call has no `{use.name}`."
    return None


def _of_the_agent(context: Context) -> Iterator[Finding]:
    for use in context.uses:
        if use.owner == "args" and use.name in _OF_THE_AGENT and use.name not in context.settings.host_fields:
            agent = context.arguments_runtime.profiles[-1].agent_field
            owner = "llmAgent" if use.name == "modelConfig" else agent
            message = (
                f"`{use.name}` is not in `args`, unless your host puts it there. It belongs to `{owner}`."
            )
            yield Finding(message, use.path, use.span, severity="hint")
