"""A `tskill.md` lacks its title or its fields.

It needs a title `# <Table> Skill`, and a `###` field under `## Fields`. Without them, preparing the skill
throws. On the main runtime nothing catches that, and the whole process ends. On the recursive runtime
only this skill is lost, so there, and where the runtime is not known, it is a warning.

Add what is missing.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule(
    "invalid-table-skill",
    "error",
    __doc__,
    applies_to=lambda kind: kind.missing_parts,
    rests_on_contract=True,
)
def check(context: Context) -> Iterator[Finding]:
    skill, runtime = context.skill, context.runtime
    if context.descriptor_bytes is None or not skill.is_recognised or not skill.traits.missing_parts:
        return
    if missing := skill.traits.missing_parts(context.snapshot.text(skill.descriptor_path) or ""):
        dying = runtime.first_with(lambda profile: profile.dies_of_faulty_descriptor)
        effect = (
            f"That ends the process of an agent on the {dying.name} runtime"
            if dying
            else "The runtime cannot prepare it"
        )
        yield Finding(
            f"This table skill lacks {' and '.join(missing)}. {effect}.",
            severity=None
            if runtime.certainly(lambda profile: profile.dies_of_faulty_descriptor)
            else "warning",
        )
