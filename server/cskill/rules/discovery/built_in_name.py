"""The skill has the name of one that is built into the library.

On the recursive runtime the built-in wins, so this skill is never called. On the main runtime the
built-ins are off by default and yours wins, so nothing is reported; where the runtime is not known, it
is a hint.

Rename the skill.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base import paths
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.library import find_library


@rule("built-in-name", "warning", __doc__, applies_to=every_kind, is_about_library=True)
def check(context: Context) -> Iterator[Finding]:
    skill = context.skill
    names = {contract.normalise_name(name) for name in (skill.name, context.descriptor.title or "")}
    profile = context.runtime.first_with(
        lambda it: it.built_ins_win and names.intersection(it.built_in_skills)
    )
    if profile is None:
        return
    library = find_library(context.snapshot, skill)
    if library and context.snapshot.real(skill.folder) == paths.join(library.folder, f"skills/{skill.name}"):
        return  # This is the built-in itself.
    yield Finding(
        f"The {profile.name} runtime has a built-in `{min(names.intersection(profile.built_in_skills))}`, "
        "which wins over this skill. Rename it.",
        severity="hint" if context.runtime.is_any else None,
    )
