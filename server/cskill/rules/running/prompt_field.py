"""The action reads `args.prompt`, and never `promptText`.

The runtime passes the prompt as `promptText`, so `prompt` is `undefined`. Reading it as a fallback beside
`promptText` is fine.

Read `promptText`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.edits import fixed_by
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
                edits = context.language.fixes.rename_member(context.code, use, "promptText")
                yield Finding(
                    "The runtime passes no `prompt`. The prompt is in `promptText`.",
                    use.path,
                    use.span,
                    fixes=fixed_by("Change to `promptText`", edits),
                )
