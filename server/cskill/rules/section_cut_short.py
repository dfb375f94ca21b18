"""The runtime ends a section of the descriptor earlier than a reader would.

Its parser knows no code fences, so a `# comment` inside one starts a new section. In `oskill.md` a
subheading does the same to the instructions and the allow-lists, which are all that the orchestrator uses.

Write the comment another way, and use bold text in place of such subheadings.
"""

import itertools
from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.allow_lists import ALLOWED_KEYS, PREPARATION_KEYS

_INSTRUCTION_KEYS = (
    "instructions",
    "guidance",
    "overview",
    "orchestration-guidance",
    "preparation",
    "prep",
    "context-prep",
)
_ORCHESTRATOR_KEYS = (*_INSTRUCTION_KEYS, *ALLOWED_KEYS, *PREPARATION_KEYS)
_OTHER_KEYS = ("description", "session", "session-type", "allowed-agents", "agents", "agent-allowlist")


@rule("section-cut-short", "warning", __doc__, kinds=("cskill", "oskill", "dcgskill", "mskill"))
def check(context: Context) -> Iterator[Finding]:
    headings = context.descriptor.headings
    for before, heading in itertools.pairwise(headings):
        if heading.fenced and not before.fenced and heading.key != contract.INPUT_FORMAT:
            reason = "ignores code fences and takes this line for a heading"
        elif (
            context.skill.kind == "oskill"
            and before.key in _ORCHESTRATOR_KEYS
            and heading.level > before.level > 1
            and heading.key not in (*_ORCHESTRATOR_KEYS, *_OTHER_KEYS)
        ):
            reason = "starts a new section at every heading"
        else:
            continue
        yield Finding(
            f"The runtime {reason}, so `{before.text}` ends here and the rest is not part of it.",
            span=context.descriptor_span(heading.line.offset, heading.line.end),
        )
