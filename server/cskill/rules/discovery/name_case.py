"""The descriptor, or the `skills` folder above it, is in the wrong letter case.

The runtime looks for exactly `cskill.md` inside exactly `skills/`. Other spellings work on most macOS and
Windows disks, and are never found on Linux.

Rename it. The fix for a descriptor is unsafe, because the agent gains a skill.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.files.letter_case import as_on_disk
from cskill.rules.helpers.edits import rename_descriptor
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.model import folder_above, skills_root


@rule("name-case", "warning", __doc__, applies_to=every_kind, rests_on_contract=False, is_about_library=True)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    expected = skill.traits.descriptor
    is_found = skill.is_recognised or skill.descriptor_name in context.runtime.searched_for
    if not is_found and skill.descriptor_name.lower() == expected.lower():
        message = f"On Linux the runtime never finds `{skill.descriptor_name}`. Rename it to `{expected}`."
        yield Finding(message, fixes=(rename_descriptor(skill),))
    searched = context.runtime.profiles[-1].skills_folder
    if skills_root(skill.folder) or searched != contract.SKILLS_FOLDER:
        return
    # An editor names a folder as it was typed, in whatever letter case.
    folder = as_on_disk(context.snapshot, skill.folder)
    if not skills_root(folder) and (name := folder_above(folder, contract.SKILLS_FOLDER)):
        yield Finding(
            f"On Linux the runtime never searches `{name}/`. Rename it to `{contract.SKILLS_FOLDER}/`."
        )
