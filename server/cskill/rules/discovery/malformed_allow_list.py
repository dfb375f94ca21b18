"""A line of an allow-list can match no skill.

The runtime removes one bullet and takes all the rest of the line for one name. So `- search: finds pages`,
`1. search` and `- search, fetch` match nothing, and those skills are not allowed.

Put one bare name on each line.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import line_ending
from cskill.languages.loading import Mention
from cskill.rules.helpers.mentions import (
    NUMBERING,
    SEPARATOR,
    SEVERAL_NAMES,
    malformation,
    unmatched_mentions,
)
from cskill.rules.rule import Finding, rule


@rule(
    "malformed-allow-list", "warning", __doc__, applies_to=lambda kind: kind.skill_lists, compares_skills=True
)
def check(context: Context) -> Iterator[Finding]:
    for mention in unmatched_mentions(context):
        if advice := malformation(mention):
            name = contract.normalise_name(mention.name)
            message = (
                f"The runtime reads this whole line as the name `{name}`, which matches nothing. {advice}"
            )
            yield Finding(message, mention.path, mention.span, fixes=_rewritings(context, mention))


def _rewritings(context: Context, mention: Mention) -> tuple[Fix, ...]:
    """None for a name with a remark, which is the author's to move or drop."""
    if NUMBERING.match(mention.name):
        title, text = "Use a bullet in place of the number", NUMBERING.sub("-", mention.name, count=1)
    elif SEVERAL_NAMES.fullmatch(mention.name):
        next_item = line_ending(context.snapshot.lines(mention.path).text) + "- "
        title, text = "Put each skill on its own line", SEPARATOR.sub(next_item, mention.name)
    else:
        return ()
    return (Fix(title, False, (Edit(mention.path, mention.span, text),)),)
