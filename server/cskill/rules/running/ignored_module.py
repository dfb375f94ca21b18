"""A dynamic skill has a module beside its descriptor, which the main runtime never loads.

The recursive runtime runs `<folder>.mjs` or `<folder>.js` in place of asking a model. Main always asks the
model. Where the runtime is not known, this is a hint.

Make it a Code Skill: rename the descriptor to `cskill.md`, and move the module to `src/index.mjs`. An
unsafe fix does both.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.helpers.misplaced_entry import as_code_skill
from cskill.rules.rule import Finding, rule


@rule("ignored-module", "warning", __doc__, applies_to=lambda kind: kind.side_modules(""))
def check(context: Context) -> Iterator[Finding]:
    profile = context.runtime.first_with(lambda profile: not profile.loads_side_modules)
    if profile and context.side_module and context.skill.is_recognised:
        finding = Finding(
            f"The {profile.name} runtime asks a model, and never loads `{context.side_module}`. "
            f"Make this a Code Skill.",
            severity="hint" if context.runtime.is_any else None,
        )
        yield as_code_skill(context).with_finding(finding)
