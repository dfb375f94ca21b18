"""An imported package is expected, but not installed here.

The skill cannot load on this machine. It is only a warning because the package is AchillesAgentLib, which
hosts often link in, or because a `package.json` (for Python, `requirements.txt` or `pyproject.toml`) asks
for it, so it will probably be there in production. What is imported from it is not checked. This rule also
reports that a Python skill has no Python of 3.11 or later to run on.

Install the dependencies.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, loading_code, rule


@rule("uninstalled-dependency", "warning", __doc__, applies_to=loading_code)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "uninstalled-dependency")
