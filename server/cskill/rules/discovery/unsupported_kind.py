"""The main runtime does not know this kind of skill.

Only the recursive runtime reads `mskill.md` and `SKILL.md`. For `SKILL.md` this is a hint, because other
tools use that name too, and nothing is said in a coding agent's folder such as `.claude/skills`.

Rewrite the skill as another kind.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.rule import Finding, every_kind, rule


@rule(
    "unsupported-kind",
    "warning",
    __doc__,
    applies_to=every_kind,
    rests_on_contract=False,
    is_about_library=True,
)
def check(context: Context) -> Iterator[Finding]:
    skill, runtime = context.skill, context.runtime
    if not runtime.reads(skill.traits.descriptor) and skill.descriptor_name not in (
        *contract.FORMER_DESCRIPTORS,
        *runtime.searched_for,
    ):
        version = "installed" if runtime.is_any else runtime.name
        yield Finding(
            f"The {version} runtime does not read `{skill.descriptor_name}`, so it misses this skill.",
            severity="hint" if skill.traits.is_skill_md else None,
        )
