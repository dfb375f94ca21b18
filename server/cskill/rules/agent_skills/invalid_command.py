"""A documented command has an option, sub-command or value that its script refuses.

The script's argparse, click, typer or `util.parseArgs` is read without running it. A parser that is built in
a way that cannot be followed is not judged, nor is a placeholder. A missing argument counts only in a code
block, and only if the command has no `...` or `[options]`.

Correct the command, or the script.
"""

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, findings_of, for_coding_agents, rule


@rule("invalid-command", "warning", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> list[Finding]:
    return findings_of(context, "invalid-command")
