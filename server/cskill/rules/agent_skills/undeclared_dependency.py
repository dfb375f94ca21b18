"""A bundled script imports a package that nothing declares or mentions.

The agent learns of the package only when the script fails. Inline metadata (PEP 723), a requirements file, a
`package.json` and any mention in the skill's text all count.

Declare the package, or say in `SKILL.md` how to install it.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/scripts.py: undeclared
check = rule_of_faults("undeclared-dependency", "hint", __doc__, for_coding_agents)
