"""A bundled script imports a package that nothing declares or mentions.

The agent learns of the package only when the script fails. Inline metadata (PEP 723), a requirements file, a
`package.json` and any mention in the skill's text all count.

Declare the package, or say in `SKILL.md` how to install it.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, for_coding_agents, rule


@rule("undeclared-dependency", "hint", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "undeclared-dependency")
