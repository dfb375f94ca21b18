"""A heading looks like an allow-list, but the runtime does not read it as one.

The runtime reads `Allowed Skills` (or `Skill Allowlist`, `Skill Allow List`, `Skills`). If that section is
missing or empty, the orchestrator may call every skill.

Call the heading `Allowed Skills`, and list at least one skill directly under it.
"""

import re
from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.allow_lists import ALLOWED_KEYS, PREPARATION_KEYS, list_key
from cskill.text import did_you_mean

_LOOKALIKE = re.compile(
    r"((allow(ed)?|available|permitted|enabled|sub|child)-?(skills?|tools?)(-list)?"
    r"|(skills?-|tools?-)?((allow|white)-?list|allowed)|(skills?|tools?)-list|tools|skill)"
)


@rule("misnamed-allow-list", "warning", __doc__, kinds=("oskill",))
def check(context: Context) -> Iterator[Finding]:
    descriptor = context.descriptor
    if list_key(descriptor, ALLOWED_KEYS):
        return
    for heading in descriptor.headings:
        is_similar = (
            _LOOKALIKE.fullmatch(heading.key)
            or (heading.key.endswith(("skills", "skils")) and did_you_mean(heading.key, ALLOWED_KEYS[:1]))
            or heading.key.startswith("allowed-sk")
        )
        if heading.key in ALLOWED_KEYS:
            problem = "This list is empty"
        elif is_similar and heading.key not in PREPARATION_KEYS and heading.text != descriptor.title:
            problem = f"The runtime reads `Allowed Skills`, not `{heading.text}`"
        else:
            continue
        span = context.descriptor_span(heading.line.offset, heading.line.end)
        yield Finding(f"{problem}, so this orchestrator may call every skill.", span=span)
