"""The recursive runtime will overwrite this file at its next start.

When a `RecursiveSkilledAgent` is constructed, it has a model rewrite every file that is older than its
spec. It goes by modification time alone, so a checkout is enough; it keeps no copy and checks only syntax.

Run `cskill generate`. Where the spec's text is unchanged, that only corrects the file's modification time
and calls no model.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.contract import SPECS_FOLDER
from cskill.rules.rule import Finding, rule
from cskill.skills.freshness import find_modules, looks_older_than_spec


@rule("will-be-overwritten", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if not context.runtime.certainly(lambda profile: profile.generates_at_start):
        return
    for module in find_modules(context.snapshot, context.skill):
        if not looks_older_than_spec(context.snapshot, module):
            continue
        loss = ", and what was written by hand will be lost" if module.is_protected else ""
        fix = "replace it with verified code" if module.spec_changed else "correct the time, with no model"
        yield Finding(
            f"`{SPECS_FOLDER}/{module.spec.name}` is newer than this file, so the {context.runtime.name} "
            f"runtime will overwrite it at its next start{loss}. "
            f"{context.wording.sentence('generate')} to {fix}.",
            module.path,
        )
