"""An orchestrator has no instructions.

Its planner is told only what stands under `Instructions` (or `Guidance`, `Overview`, `Orchestration
Guidance`) and, in a loop session, under `Description`. It never sees the rest of the file.

Add `## Instructions`, with text directly below it.
"""

import itertools
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.text import closest
from cskill.rules.rule import Finding, rule
from cskill.skills.kinds import orchestrator


@rule("missing-instructions", "warning", __doc__, applies_to=lambda kind: kind.plans)
def check(context: Context) -> Iterator[Finding]:
    descriptor, keys = context.descriptor, orchestrator.INSTRUCTIONS.keys
    if not descriptor.headings or descriptor.first_key(keys):
        return
    headings = descriptor.headings
    # A subheading that takes their text away has a message of its own.
    if any(one.key in keys and other.level > one.level for one, other in itertools.pairwise(headings)):
        return
    similar = next((it for it in headings if it.level > 1 and closest(it.key, keys)), None)
    advice = f" The runtime does not read `{similar.text}`." if similar and similar.key not in keys else ""
    yield Finding(
        f"This orchestrator has no text under `Instructions`, so its planner is not told what to do.{advice}",
        span=similar and context.descriptor_span(similar.line.offset, similar.line.end),
    )
