"""The text of a `SKILL.md` skill names a bundled file that is not there.

The agent is sent to a file that it cannot open. A path in another letter case fails on Linux, and a script
in another skill fails where this one is installed alone. A path that may be an illustration, an output or
the user's own is left alone.

Correct the path, or add the file.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/resources.py: fault
check = rule_of_faults("missing-resource", "warning", __doc__, for_coding_agents)
