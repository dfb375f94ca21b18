"""A file or an import graph is too large to check.

The runtime has no such limits and may well load it, so nothing is claimed about the part that was left out.
Everything else is still checked.

Raise the limit under `[limits]` in `cskill.toml`, or make the file smaller.
"""

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("limit-exceeded", "warning", __doc__, kinds=None)
def check(context: Context) -> list[Finding]:
    return context.load_findings("limit-exceeded")
