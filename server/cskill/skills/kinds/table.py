"""A table skill: the library generates the operations on one database table from its descriptor."""

import re

from cskill.skills.descriptor import JS_SPACE, split_lines
from cskill.skills.kind import Kind


def _missing_parts(descriptor: str) -> list[str]:
    has_title = has_field = in_fields = False
    for line in split_lines(descriptor):
        text = re.sub(f"[{JS_SPACE}]", " ", line.text).strip()
        has_title |= text.startswith("# ") and len(text) > 8 and text.lower().endswith(" skill")
        has_field |= in_fields and text.startswith("### ")
        if text.startswith("## "):
            in_fields = text[2:].strip().lower() == "fields"
    needs = (("a title `# <Table> Skill`", has_title), ("a `###` field under `## Fields`", has_field))
    return [what for what, is_there in needs if not is_there]


KIND = Kind(
    "tskill",
    "tskill.md",
    "dbtable",
    rank=3,
    is_split_at_headings=False,
    missing_parts=_missing_parts,
    can_run=True,
)
