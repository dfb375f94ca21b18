"""A `tskill.md` lacks its title or its fields.

It needs a title `# <Table> Skill`, and a `###` field under `## Fields`. Without them, preparing the skill
throws. On the main generation nothing catches that, and the whole process ends. On the recursive generation
only this skill is lost, so there, and where the generation is not known, it is a warning.

Add what is missing.
"""

import re
from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.descriptor import JS_SPACE, split_lines


@rule("invalid-table-skill", "error", __doc__, kinds=("tskill",))
def check(context: Context) -> Iterator[Finding]:
    if context.descriptor_bytes is None or not context.skill.is_recognised:
        return
    has_title = has_field = in_fields = False
    for line in split_lines(context.snapshot.text(context.skill.descriptor_path) or ""):
        text = re.sub(f"[{JS_SPACE}]", " ", line.text).strip()
        has_title |= text.startswith("# ") and len(text) > 8 and text.lower().endswith(" skill")
        has_field |= in_fields and text.startswith("### ")
        if text.startswith("## "):
            in_fields = text[2:].strip().lower() == "fields"
    needs = (("a title `# <Table> Skill`", has_title), ("a `###` field under `## Fields`", has_field))
    if missing := [what for what, is_there in needs if not is_there]:
        effect = (
            "The runtime cannot prepare it"
            if context.runtime == "recursive"
            else "That ends the process of a main-generation agent"
        )
        yield Finding(
            f"This table skill lacks {' and '.join(missing)}. {effect}.",
            severity=None if context.runtime == "main" else "warning",
        )
