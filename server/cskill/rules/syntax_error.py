"""The entry, or a module that it loads, does not compile.

Node compiles every statically imported module before it runs any, and one error fails the import. The
verdict is that of your own Node (for a Python entry, of the Python that runs cskill), so it includes
duplicate declarations, a misplaced `await` and bad regular expressions. Files that nothing imports are not
checked.
"""

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("syntax-error", "error", __doc__)
def check(context: Context) -> list[Finding]:
    return context.load_findings("syntax-error")
