"""The skill has the name of one that is built into the library.

On the recursive generation the built-in wins, so this skill is never called. On the main generation the
built-ins are off by default and yours wins, so nothing is reported; where the generation is not known, it
is a hint.

Rename the skill.
"""

from collections.abc import Iterator

from cskill import paths
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.library import find_library


@rule("built-in-name", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    names = {contract.normalise_name(name) for name in (skill.name, context.descriptor.title or "")}
    clashes = sorted(names & contract.BUILT_IN_SKILLS.keys())
    if not clashes or context.runtime == "main":
        return
    library = find_library(context.snapshot, skill)
    if library and context.snapshot.real(skill.folder) == paths.join(library.folder, f"skills/{skill.name}"):
        return  # This is the built-in itself.
    yield Finding(
        f"The recursive runtime has a built-in `{clashes[0]}`, which wins over this skill. Rename it.",
        severity=None if context.runtime == "recursive" else "hint",
    )
