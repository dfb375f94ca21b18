"""An orchestrator's Session Type is neither `loop` nor `sop`.

The runtime starts a loop session only if the section's whole text is `loop`, in any letter case. Anything
else, a bullet or a typo included, gives an SOP session, whose planner answers once with a whole plan.

Write `loop` alone, or `sop`.
"""

import re
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit
from cskill.base.text import closest
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.rule import Finding, rule


@rule("misread-session-type", "warning", __doc__, applies_to=lambda kind: kind.plans)
def check(context: Context) -> Iterator[Finding]:
    key = context.descriptor.first_key(("session", "session-type"))
    text = context.descriptor.sections[key].lower() if key else "loop"
    lines = [line for line in context.descriptor.lines_of(key or "") if line.text.strip()]
    words = re.findall(r"[a-z]+", text)
    means_loop = any(closest(word, ["loop"]) for word in words[:6])
    if (
        text == "loop"
        or any(word.startswith("sop") for word in words[:3])
        or not (means_loop or key == "session-type")
    ):
        return
    span = context.descriptor_span(lines[0].offset, lines[-1].end)
    edits = (Edit(context.skill.descriptor_path, span, "loop"),) if means_loop and len(words) <= 3 else None
    yield Finding(
        "Only the word `loop` alone gives a loop session, so this orchestrator gets an SOP session.",
        span=span,
        fixes=fixed_by("Write `loop`", edits),
    )
