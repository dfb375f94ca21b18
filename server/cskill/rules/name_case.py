"""The descriptor, or the `skills` folder above it, is in the wrong letter case.

The runtime looks for exactly `cskill.md` inside exactly `skills/`. Other spellings work on most macOS and
Windows disks, and are never found on Linux.

Rename it. The fix for a descriptor is unsafe, because the agent gains a skill.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.edits import rename_descriptor
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.model import folder_above, skills_root


@rule("name-case", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    expected = contract.KINDS[skill.kind].descriptor
    if not skill.is_recognised and skill.descriptor_name.lower() == expected.lower():
        message = f"On Linux the runtime never finds `{skill.descriptor_name}`. Rename it to `{expected}`."
        yield Finding(message, fixes=(rename_descriptor(skill),))
    if not skills_root(skill.folder) and (name := folder_above(skill.folder, contract.SKILLS_FOLDER)):
        yield Finding(
            f"On Linux the runtime never searches `{name}/`. Rename it to `{contract.SKILLS_FOLDER}/`."
        )
