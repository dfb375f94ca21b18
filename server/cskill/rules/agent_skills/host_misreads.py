"""A host loads this `SKILL.md` with another name or description than its author wrote.

An agent chooses a skill by its description. YAML ends an unquoted one at ` #`. Claude Code ends the front
matter at the first `---`, even inside a line, and where it cannot read the front matter, it takes the first
line of the body. AchillesAgentLib reads the name line by line.

Put the value in quotes, or fix the front matter.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.languages.loading import Fault
from cskill.rules.helpers.hosts import front_matter_findings
from cskill.rules.rule import Finding, for_coding_agents, rule


@rule("host-misreads", "warning", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> Iterator[Finding]:
    if not isinstance(context.readings, Fault | None):
        yield from front_matter_findings(context.readings, refusals=False)
