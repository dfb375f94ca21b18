"""The main runtime does not know this kind of skill.

Only the recursive generation reads `mskill.md` and `SKILL.md`. For `SKILL.md` this is a hint, because other
tools use that name too.

Rewrite the skill as another kind.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule


@rule("unsupported-kind", "warning", __doc__, kinds=("mskill", "skill"))
def check(context: Context) -> Iterator[Finding]:
    if context.runtime == "main":
        yield Finding(
            f"The main runtime does not read `{context.skill.descriptor_name}`, so it misses this skill.",
            severity="hint" if context.skill.kind == "skill" else None,
        )
