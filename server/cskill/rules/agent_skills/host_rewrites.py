"""Claude Code changes a part of `SKILL.md` that was meant as it stands.

As it loads a skill, it replaces `$0`, `$1`… with the words of the skill's arguments, even in a shell
function, awk or SQL. That is a hint if nothing shows that the skill takes arguments. It also runs each
command that is marked with `!`, even in an example or a comment, and one that fails stops the skill.

Write `${1}` in a shell, `$(1)` in awk and `\\$1` elsewhere. Or move the code to another file of the skill,
which Claude Code leaves alone.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/rewriting.py: rewritten_text
check = rule_of_faults("host-rewrites", "warning", __doc__, for_coding_agents)
