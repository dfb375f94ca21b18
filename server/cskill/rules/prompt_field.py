"""The action reads `args.prompt`, and never `promptText`.

The runtime passes the prompt as `promptText`, so `prompt` is `undefined`. Reading it as a fallback beside
`promptText` is fine.

Read `promptText`.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("prompt-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    fields = [use for use in context.uses if use.owner == "args"]
    if facts is None or facts.passes_args_on or "prompt" in context.settings.host_fields:
        return
    if all(use.name != "promptText" for use in fields):
        for use in fields:
            if use.name == "prompt":
                yield Finding(
                    "The runtime passes no `prompt`. The prompt is in `promptText`.", use.path, use.span
                )
