"""The action reads a field of `args` that this runtime does not pass.

The recursive runtime passes `recursiveAgent`, `sessionMemory`, `user` and `attachments`; the main
runtime passes `mainAgent`, `model` and `signal`. The others are `undefined`, and behind `?.` the code
that needs them is skipped without a word. A field that is one of several choices, as in
`args.mainAgent ?? args.recursiveAgent`, is not reported.

A skill's record and its descriptor have known fields too. A property of the agent that is read from `args`
is a hint.

Use this runtime's field. If your host puts the field in `context`, list it under `host-fields`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Fix
from cskill.contract.members import Table
from cskill.contract.runtime import AGENT_FIELDS, ANY
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.rule import Finding, rule

_OF_THE_AGENT = {
    "modelConfig",
    "tierConfig",
    "subsystemFactory",
    *(it.name for it in ANY.members("agent")),
} - {"llmAgent"}


@rule("unavailable-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    yield from _of_records(context)
    yield from _of_the_agent(context)
    runtime, uses = context.arguments_runtime, context.unguarded_uses("args")
    if runtime.is_any or not uses:
        return
    lacking = ANY.member_names("args") - runtime.member_names("args") - set(context.settings.host_fields)
    (profile,) = runtime.profiles
    if any(use.owner == "args" and use.name == profile.agent_field for use in context.uses):
        lacking -= set(AGENT_FIELDS)  # It also reads the right one, so it is written for several versions.
    for use in uses:
        if use.name not in lacking:
            continue
        advice = " It arrives only if the caller puts it in `context`." if profile.copies_context else ""
        fixes: tuple[Fix, ...] = ()
        if use.name in AGENT_FIELDS and profile.agent_field:
            advice = f" Use `{profile.agent_field}`."
            edits = context.language.fixes.rename_member(context.code, use, profile.agent_field)
            fixes = fixed_by(f"Change to `{profile.agent_field}`", edits)
        yield Finding(
            f"The {runtime.name} runtime passes no `{use.name}`.{advice}", use.path, use.span, fixes=fixes
        )


def _of_records(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("record", "descriptor"):
        table: Table = "record" if use.owner == "record" else "descriptor"
        runtime = context.runtime
        if not (
            use.called or use.name.startswith("_") or runtime.doubt or use.name in runtime.member_names(table)
        ):
            fields = ", ".join(f"`{member.name}`" for member in runtime.members(table))
            yield Finding(f"A skill's {table} has no `{use.name}`. It has {fields}.", use.path, use.span)


def _of_the_agent(context: Context) -> Iterator[Finding]:
    for use in context.uses:
        if use.owner == "args" and use.name in _OF_THE_AGENT and use.name not in context.settings.host_fields:
            agent = context.arguments_runtime.profiles[-1].agent_field
            owner = "llmAgent" if use.name == "modelConfig" else agent
            message = (
                f"`{use.name}` is not in `args`, unless your host puts it there. It belongs to `{owner}`."
            )
            yield Finding(message, use.path, use.span, severity="hint")
