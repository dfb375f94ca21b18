"""The action treats `promptText` as an object.

`promptText` is the raw prompt, a string, even if that string holds JSON. Its made-up properties are
`undefined`. Code that first tests `typeof promptText` is not reported.

Parse it first, for instance with `JSON.parse(promptText)`.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule

_STRING_MEMBERS = """anchor at big blink bold charAt charCodeAt codePointAt concat constructor endsWith fixed
    fontcolor fontsize hasOwnProperty includes indexOf isWellFormed italics lastIndexOf length link
    localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice small split
    startsWith strike sub substr substring sup toLocaleLowerCase toLocaleString toLocaleUpperCase toLowerCase
    toString toUpperCase toWellFormed trim trimEnd trimLeft trimRight trimStart valueOf"""


@rule("prompt-as-object", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for use in context.unguarded_uses("prompt"):
        if context.is_python or not (use.name in _STRING_MEMBERS.split() or use.name.isdigit()):
            parser = "json.loads" if context.is_python else "JSON.parse"
            message = f"`promptText` is a string, so it has no `{use.name}`. Parse it with `{parser}`."
            yield Finding(message, use.path, use.span)
