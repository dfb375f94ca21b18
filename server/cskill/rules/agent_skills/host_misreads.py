"""A host loads this `SKILL.md` with another name or description than its author wrote.

An agent chooses a skill by its description. YAML ends an unquoted one at ` #`, and where Claude Code cannot
read the front matter, it takes the first line of the body. AchillesAgentLib reads the name line by line.

Put the value in quotes, or fix the front matter.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, for_coding_agents, rule


@rule("host-misreads", "warning", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "host-misreads")
