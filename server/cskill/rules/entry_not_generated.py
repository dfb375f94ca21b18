"""The entry has a spec, but has not been generated from it yet.

The runtime loads only what is in `src/`. The recursive generation asks a model for the code when it starts,
and the main generation does so only in `buildSkills()`. Until that succeeds, every call fails.

Run `cskill generate`, or choose "Generate from specs" in the editor.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("entry-not-generated", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    spec = next((spec for spec in context.specs if spec.target in contract.ENTRIES), None)
    if spec and not context.entry:
        yield Finding(
            f"`{spec.target}` has not been generated from `specs/{spec.name}`, and the skill cannot run "
            "until it is. Run `cskill generate`."
        )
