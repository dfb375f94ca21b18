"""The action treats `promptText` as an object.

`promptText` is the raw prompt, a string, even if that string holds JSON. Its made-up properties are
`undefined`. Code that first tests `typeof promptText` is not reported.

Parse it first, for instance with `JSON.parse(promptText)`.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("prompt-as-object", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("prompt"):
        members, parser = context.language.string_members, context.language.json_parser
        if members is None or not (use.name in members or use.name.isdigit()):
            message = f"`promptText` is a string, so it has no `{use.name}`. Parse it with `{parser}`."
            yield Finding(message, use.path, use.span)
