"""The recursive runtime will overwrite this file at its next start.

When a `RecursiveSkilledAgent` is constructed, it has a model rewrite every file that is older than its
spec. It goes by modification time alone, so a checkout is enough; it keeps no copy and checks only syntax.

Run `cskill generate`. Where the spec's text is unchanged, that only corrects the file's modification time
and calls no model.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.contract import SPECS_FOLDER
from cskill.skill.freshness import find_modules, looks_older_than_spec


@rule("will-be-overwritten", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if context.runtime != "recursive":
        return
    for module in find_modules(context.snapshot, context.skill):
        if not looks_older_than_spec(context.snapshot, module):
            continue
        loss = ", and what was written by hand will be lost" if module.is_protected else ""
        mend = "replace it with verified code" if module.spec_changed else "correct the time, with no model"
        yield Finding(
            f"`{SPECS_FOLDER}/{module.spec.name}` is newer than this file, so the recursive runtime will "
            f"overwrite it at its next start{loss}. Run `cskill generate` to {mend}.",
            module.path,
        )
