"""A heading looks like an allow-list, but the runtime does not read it as one.

The runtime reads `Allowed Skills` (or `Skill Allowlist`, `Skill Allow List`, `Skills`). If that section is
missing or empty, the orchestrator may call every skill.

Call the heading `Allowed Skills`, and list at least one skill directly under it.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import did_you_mean
from cskill.rules.rule import Finding, rule

_LOOKALIKE = lazy_pattern(
    r"((allow(ed)?|available|permitted|enabled|sub|child)-?(skills?|tools?)(-list)?"
    r"|(skills?-|tools?-)?((allow|white)-?list|allowed)|(skills?|tools?)-list|tools|skill)"
)


@rule("misnamed-allow-list", "warning", __doc__, applies_to=lambda kind: kind.skill_lists)
def check(context: Context) -> Iterator[Finding]:
    descriptor = context.descriptor
    allowed, *others = context.skill.traits.skill_lists
    if descriptor.first_key(allowed.keys):
        return
    for heading in descriptor.headings:
        is_similar = (
            _LOOKALIKE.fullmatch(heading.key)
            or (heading.key.endswith(("skills", "skils")) and did_you_mean(heading.key, allowed.keys[:1]))
            or heading.key.startswith("allowed-sk")
        )
        if heading.key in allowed.keys:
            problem = "This list is empty"
        elif (
            is_similar
            and not any(heading.key in other.keys for other in others)
            and heading.text != descriptor.title
        ):
            problem = f"The runtime reads `{allowed.heading}`, not `{heading.text}`"
        else:
            continue
        span = context.descriptor_span(heading.line.offset, heading.line.end)
        yield Finding(f"{problem}, so this orchestrator may call every skill.", span=span)
