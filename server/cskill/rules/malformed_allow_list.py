"""A line of an allow-list can match no skill.

The runtime removes one bullet and takes all the rest of the line for one name. So `- search: finds pages`,
`1. search` and `- search, fetch` match nothing, and those skills are not allowed.

Put one bare name on each line.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.mentions import malformation, unmatched_mentions
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("malformed-allow-list", "warning", __doc__, kinds=("oskill",), compares_skills=True)
def check(context: Context) -> Iterator[Finding]:
    for mention in unmatched_mentions(context):
        if advice := malformation(mention):
            name = contract.normalise_name(mention.name)
            message = (
                f"The runtime reads this whole line as the name `{name}`, which matches nothing. {advice}"
            )
            yield Finding(message, mention.path, mention.span)
