"""A file or an import graph is too large to check.

The runtime has no such limits and may well load it, so nothing is claimed about the part that was left out.
Everything else is still checked.

Raise the limit under `[limits]` in `cskill.toml`, or make the file smaller.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, every_kind, findings_of, rule


@rule("limit-exceeded", "warning", __doc__, applies_to=every_kind)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "limit-exceeded")
