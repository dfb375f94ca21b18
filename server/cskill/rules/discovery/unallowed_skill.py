"""An orchestrator's instructions call a skill that its allow-list leaves out.

The planner is not offered that skill. If it chooses it anyway, it is only asked again, so the step is lost
without an error. Only a skill's name after a verb such as "call" counts, and not in a sentence that forbids
it.

Add the skill to the list. An unsafe fix does.
"""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit
from cskill.base.text import Span, closest, line_ending
from cskill.rules.helpers.edits import fixed_by
from cskill.rules.helpers.instructions import instructed_calls
from cskill.rules.rule import Finding, rule
from cskill.skills.allow_lists import allowed_names


@rule("unallowed-skill", "warning", __doc__, applies_to=lambda kind: kind.plans, compares_skills=True)
def check(context: Context) -> Iterator[Finding]:
    descriptor, reported = context.descriptor, set()
    for name, span, _, allow_lists, _ in instructed_calls(context):
        section = next((it for it in allow_lists if descriptor.first_key(it.keys)), None)
        listed = list(allowed_names(descriptor, [section])) if section else []
        named = [it for it in context.other_skills.named(name) if it.folder != context.skill.folder]
        if not (section and listed and named) or (named[0], section) in reported:
            continue
        # A line that is malformed or misspelt has a message of its own.
        words = [word for entry in listed for word in re.findall(r"[\w-]+", entry.text)]
        unknown = [word for word in words if not context.other_skills.named(word)]
        if any(named[0] in context.other_skills.named(word) for word in words) or closest(name, unknown):
            continue
        reported.add((named[0], section))
        lines = context.snapshot.lines(context.skill.descriptor_path)
        last = lines.line_span(lines.position(listed[-1].offset)[0])
        addition = f"{line_ending(lines.text)}- {contract.normalise_name(named[0].name)}"
        edit = Edit(context.skill.descriptor_path, Span(*last[2:], *last[2:]), addition)
        yield Finding(
            f"`{name}` is not under {section.heading}, so the planner cannot call it.",
            span=span,
            fixes=fixed_by(f"Add `{named[0].name}` to {section.heading}", (edit,)),
        )
