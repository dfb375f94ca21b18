"""A rule failed on this skill, through a fault in cskill.

It says nothing about the skill or the runtime. The other rules and skills were still checked.

Please report it, with the file that causes it.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, Rule, no_kind, rule


@rule("internal-error", "warning", __doc__, applies_to=no_kind)
def check(context: Context) -> tuple[()]:
    """Applies to no kind of skill: the checker reports it when another rule raises."""
    return ()


def finding(failed: Rule, error: Exception) -> Finding:
    cause = f"{type(error).__name__}: {error}"[:200]
    return Finding(
        f"The rule `{failed.name}` failed here ({cause}). This is a fault in cskill, not in the skill."
    )
