"""The runtime ends a section of the descriptor earlier than a reader would.

Its parser knows no code fences, so a `# comment` inside one starts a new section. In `oskill.md` a
subheading does the same to the instructions and the allow-lists, which are all that the orchestrator uses.

Write the comment another way, and use bold text in place of such subheadings.
"""

import itertools
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("section-cut-short", "warning", __doc__, applies_to=lambda kind: kind.is_split_at_headings)
def check(context: Context) -> Iterator[Finding]:
    kind = context.skill.traits
    headings = context.descriptor.headings
    for before, heading in itertools.pairwise(headings):
        if heading.fenced and not before.fenced and heading.key != contract.INPUT_FORMAT:
            reason = "ignores code fences and takes this line for a heading"
        elif (
            heading.level > before.level > 1
            and any(section.must_be_whole and before.key in section.keys for section in kind.sections)
            and not any(heading.key in section.keys for section in kind.sections)
            and heading.key not in kind.other_keys
        ):
            reason = "starts a new section at every heading"
        else:
            continue
        yield Finding(
            f"The runtime {reason}, so `{before.text}` ends here and the rest is not part of it.",
            span=context.descriptor_span(heading.line.offset, heading.line.end),
        )
