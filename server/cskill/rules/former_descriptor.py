"""The descriptor has a name that the runtime no longer knows.

`cgskill.md` and `iskill.md` are ignored without a word, so the skill is never registered. A folder with
`src/` or `specs/` is a Code Skill and needs `cskill.md`. Otherwise `cgskill.md` has become `dcgskill.md`,
and `iskill.md` has no successor.

Rename the file. The fix is unsafe, because the agent gains a skill.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.edits import rename_descriptor
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("former-descriptor", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    if skill.descriptor_name.lower() not in contract.FORMER_DESCRIPTORS:
        return
    lead = f"The runtime no longer reads `{skill.descriptor_name}`, so it never finds this skill."
    if skill.descriptor_name.lower() == "iskill.md" and not skill.is_code:
        yield Finding(f"{lead} Interactive skills are gone: rewrite it as another kind.")
    else:
        yield Finding(
            f"{lead} Rename it to `{contract.KINDS[skill.kind].descriptor}`.",
            fixes=(rename_descriptor(skill),),
        )
