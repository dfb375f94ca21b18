"""Generated code was edited by hand.

The file no longer matches what `cskill.generated.json` records, so its spec may no longer describe it.
cskill does not replace it unless you say so; the library's own generator replaces it without asking.

Move the change into the spec and run `cskill generate --force`, or keep it with `cskill generate --accept`.
Accepted code stays protected.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.contract import SPECS_FOLDER
from cskill.skill.freshness import find_modules


@rule("edited-code", "info", __doc__)
def check(context: Context) -> Iterator[Finding]:
    name = context.skill.name
    for module in find_modules(context.snapshot, context.skill):
        if module.code == "edited":
            yield Finding(
                f"This file was edited after it was generated from `{SPECS_FOLDER}/{module.spec.name}`. "
                f"Keep the edits with `cskill generate --accept {name}`, or move them into the spec and "
                f"run `cskill generate --force {name}`.",
                module.path,
            )
