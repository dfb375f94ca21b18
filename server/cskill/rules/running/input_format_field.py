"""The action reads a field that Input Format describes from `args`, where it never arrives.

Input Format only tells the planning model what to write. The runtime extracts nothing from the prompt:
all of it is in `promptText`, as one string. Code that also parses the field from there is not reported.

Parse `promptText`. If your host puts the field in `context`, list it under `host-fields`.
"""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.contract.runtime import ANY
from cskill.rules.rule import Finding, rule


@rule("input-format-field", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    arriving = {"prompt", *ANY.member_names("args"), *context.settings.host_fields}
    described = context.descriptor.sections.get(contract.INPUT_FORMAT, "")
    reads_prompt = any(use.name == "promptText" for use in context.uses)
    for use in context.unguarded_uses("args"):
        if use.name in arriving or (use.has_twin and reads_prompt):
            continue
        name = re.escape(use.name)
        as_field = rf"""(?m)[`*"'.{{]{name}(?!\w)|^[\s*+-]*{name}\??\s*(?:[:(=]|- |$)"""
        # A plain word is evidence only where the prompt is not read at all.
        if re.search(as_field if reads_prompt else rf"{as_field}|\b{name}\b", described):
            yield Finding(
                f"`{use.name}` is described in Input Format, but the runtime creates no fields from it. "
                "Parse it out of `promptText`.",
                use.path,
                use.span,
            )
