"""The action reads a field of `args` that this runtime generation does not pass.

The recursive generation passes `recursiveAgent`, `sessionMemory`, `user` and `attachments`; the main
generation passes `mainAgent`, `model` and `signal`. The others are `undefined`, and behind `?.` the code
that needs them is skipped without a word. A field that is one of several choices, as in
`args.mainAgent ?? args.recursiveAgent`, is not reported.

Use this generation's field. If your host puts the field in `context`, list it under `host-fields`.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("unavailable-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    runtime, uses = context.arguments_runtime, context.unguarded_uses("args")
    if runtime == "any" or not uses:
        return
    passed = {member.name for member in contract.available(contract.ARGUMENTS, runtime)}
    lacking = {member.name for member in contract.ARGUMENTS} - passed - set(context.settings.host_fields)
    agent = contract.AGENT_FIELDS[runtime]
    if any(use.owner == "args" and use.name == agent for use in context.uses):
        lacking -= set(contract.AGENT_FIELDS.values())  # The code serves both generations.
    for use in uses:
        if use.name in lacking:
            is_agent = use.name in contract.AGENT_FIELDS.values()
            advice = f"Use `{agent}`." if is_agent else "It arrives only if the caller puts it in `context`."
            yield Finding(f"The {runtime} runtime passes no `{use.name}`. {advice}", use.path, use.span)
