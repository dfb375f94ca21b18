"""The descriptor has a name that the runtime no longer knows.

`cgskill.md` and `iskill.md` are ignored without a word, so the skill is never registered. A folder with
code or specs is a Code Skill and needs `cskill.md`. Otherwise `cgskill.md` has become `dcgskill.md`, and
`iskill.md` has no successor. Beside a `dcgskill.md`, only the recursive runtime loads a module that is
named after the folder; main asks a model instead, so there such a skill must become a Code Skill.

Rename the file. The fix is unsafe, because the agent gains a skill.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.helpers.edits import Offer, rename_descriptor
from cskill.rules.helpers.misplaced_entry import as_code_skill, misplaced_entry
from cskill.rules.rule import Finding, every_kind, rule


@rule("former-descriptor", "warning", __doc__, applies_to=every_kind, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    name = skill.descriptor_name.lower()
    if name not in contract.FORMER_DESCRIPTORS or context.runtime.reads(name):
        return
    lead = f"The runtime no longer reads `{skill.descriptor_name}`, so it never finds this skill."
    modules = [
        file for file in skill.traits.side_modules(skill.name) if context.snapshot.is_file(skill.path(file))
    ]
    if modules and (profile := context.runtime.first_with(lambda it: not it.loads_side_modules)):
        message = (
            f"{lead} As `{skill.traits.descriptor}`, the {profile.name} runtime would ask a model and never "
            f"load `{modules[0]}`. Rename it to `{contract.DESCRIPTOR}`, and make that code its "
            f"`{contract.ENTRIES[0]}`."
        )
        yield as_code_skill(context).with_finding(Finding(message))
    elif name == "iskill.md" and not skill.traits.has_code:
        yield Finding(f"{lead} Interactive skills are gone: rewrite it as another kind.")
    else:
        # Under its new name, the skill would be offered to the model, and fail.
        misplaced = misplaced_entry(context) if skill.traits.has_code and not context.entry else None
        is_stuck = misplaced and misplaced.offer.obstacle
        renaming = misplaced.offer if misplaced and is_stuck else Offer((rename_descriptor(skill),))
        yield renaming.with_finding(Finding(f"{lead} Rename it to `{skill.traits.descriptor}`."))
