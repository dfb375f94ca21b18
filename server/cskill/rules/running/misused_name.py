"""In code that runs later, a variable is used before its declaration, or a constant or an import is assigned.

The skill loads, and throws when that line is reached.

Move the declaration up, or declare the variable with `let`.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, loading_code, rule


@rule("misused-name", "warning", __doc__, applies_to=loading_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "misused-name")
