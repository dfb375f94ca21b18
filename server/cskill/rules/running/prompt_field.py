"""The action reads `args.prompt`, and never `promptText`.

The runtime passes the prompt as `promptText`, so `prompt` is `undefined`. Reading it as a fallback beside
`promptText` is fine.

Read `promptText`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.edits import field_renamed, is_fallback_for
from cskill.rules.rule import Finding, rule


@rule("prompt-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    facts = context.loading.facts
    if facts is None or facts.passes_args_on or "prompt" in context.settings.host_fields:
        return
    reads = [use for use in context.uses if (use.owner, use.name) == ("args", "prompt")]
    if reads := [use for use in reads if not is_fallback_for(context, use, "promptText")]:
        renaming = field_renamed(context, "prompt", "promptText")
        message = "The runtime passes no `prompt`. The prompt is in `promptText`."
        yield from (renaming.with_finding(Finding(message, use.path, use.span)) for use in reads)
