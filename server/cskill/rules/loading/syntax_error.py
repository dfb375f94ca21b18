"""The entry, or a module that it loads, does not compile.

Node compiles every statically imported module before it runs any, and one error fails the import. The
verdict is that of your own Node (for a Python entry, of the Python that runs cskill), so it includes
duplicate declarations, a misplaced `await` and bad regular expressions. Files that nothing imports are not
checked.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, rule, running_code


@rule("syntax-error", "error", __doc__, applies_to=running_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "syntax-error")
