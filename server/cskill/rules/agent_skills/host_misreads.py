"""A host loads this `SKILL.md` with another name or description than its author wrote.

An agent chooses a skill by its description. YAML ends an unquoted one at ` #`, and where Claude Code cannot
read the front matter, it takes the first line of the body. AchillesAgentLib reads the name line by line.

Put the value in quotes, or fix the front matter.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.languages.loading import Fault
from cskill.rules.helpers.hosts import doing
from cskill.rules.rule import Finding, for_coding_agents, rule


@rule("host-misreads", "warning", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> Iterator[Finding]:
    if isinstance(context.readings, Fault | None):
        return
    header, _, fixes = context.readings
    for (what, span), titles in header.misreadings.items():
        helpful = tuple(fix for fix, after in fixes if all(what != left for left, _ in after.misreadings))
        yield Finding(f"{doing(titles, 'read')} {what}", span=span, fixes=helpful)
