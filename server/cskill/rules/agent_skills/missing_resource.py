"""A `SKILL.md` skill names a file that will not be there once the skill is installed.

What gets installed is the skill's folder, or its whole plugin. A skill in a project's own agent folder may
also use that project. So these fail: a file that is missing, outside or in another letter case; a path
through the author's home; a variable at the wrong level, or that nothing sets; and a relative path in a hook
or a `!` command, which Claude Code runs in the user's project. A path that may be an illustration, a
placeholder, an output or the user's own is left alone.

Correct the path, or move the file into the skill.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/resources.py: _fault
# Found in agent_skills/installed_paths.py: _said
check = rule_of_faults("missing-resource", "warning", __doc__, for_coding_agents)
