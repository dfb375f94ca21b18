"""A coding agent drops this `SKILL.md`, or never finds it.

Codex drops a file whose front matter it cannot read, and Gemini CLI does so without a word. Each agent
searches its own folders, to its own depth. It is an error only if every host in question loses the skill:
those under `skill-hosts`, else those that search the skill's folder, else all three.

Fix what the message names. A fix is offered only if the hosts then read the file better.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, for_coding_agents, rule


@rule("host-refuses", "error", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "host-refuses")
