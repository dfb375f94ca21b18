"""A coding agent drops this `SKILL.md`, or never finds it.

Codex drops a file whose front matter it cannot read, and Gemini CLI does so without a word. Each agent
searches its own folders, to its own depth. It is an error only if every host in question loses the skill:
those under `skill-hosts`, else those that search the skill's folder, else all three.

Fix what the message names. A fix is offered only if the hosts then read the file better.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Severity
from cskill.files.letter_case import ignores_case
from cskill.languages.loading import Fault
from cskill.rules.helpers.edits import rename_descriptor
from cskill.rules.helpers.hosts import doing
from cskill.rules.rule import Finding, for_coding_agents, rule


@rule("host-refuses", "error", __doc__, applies_to=for_coding_agents)
def check(context: Context) -> Iterator[Finding]:
    if isinstance(context.readings, Fault | None):
        return
    skill, (header, overlooked, fixes) = context.skill, context.readings
    is_doubtful = not skill.is_recognised and ignores_case(context.snapshot, skill.folder)
    severity: Severity = "error" if header.is_lost and not is_doubtful else "warning"
    for reason, titles in overlooked.items():
        message = f"{doing(titles, 'never find')} this skill, because {reason}."
        yield Finding(
            message, fixes=() if skill.is_recognised else (rename_descriptor(skill),), severity=severity
        )
    for dropped, titles in header.refusals.items():
        message = f"{doing(titles, 'drop')} this skill, because {dropped.reason}."
        helpful = tuple(fix for fix, after in fixes if dropped not in after.refusals)
        yield Finding(message, span=header.lines.line_span(dropped.line), fixes=helpful, severity=severity)
