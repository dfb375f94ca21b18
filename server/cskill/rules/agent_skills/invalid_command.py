"""A documented command has an option, sub-command or value that its script refuses.

The script's argparse, click, typer or `util.parseArgs` is read without running it, with its choices, numbers,
ranges and exclusive groups. Not judged: a parser that is built in a way that cannot be followed, a command
that some version of the library accepts, and a placeholder such as `N`, `<file>` or `your-id`. A missing
argument counts only in a code block, and only if the command has no `...` or `[options]`.

Correct the command, or the script.
"""

from cskill.rules.rule import for_coding_agents, rule_of_faults

# Found in agent_skills/commands.py: _objections
check = rule_of_faults("invalid-command", "warning", __doc__, for_coding_agents)
