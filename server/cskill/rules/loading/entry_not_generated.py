"""The entry has a spec, but has not been generated from it yet.

The runtime loads only what is in `src/`. The recursive runtime asks a model for the code when it starts,
and the main runtime does so only in `buildSkills()`. Until that succeeds, every call fails.

Run `cskill generate`, or choose "Generate from specs" in the editor. If the code exists in the wrong place,
an unsafe fix moves it.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.helpers.misplaced_entry import misplaced_entry
from cskill.rules.rule import Finding, rule


@rule("entry-not-generated", "warning", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    spec = next((spec for spec in context.specs if spec.target in contract.ENTRIES), None)
    if spec is None or context.entry:
        return
    lead = (
        f"`{spec.target}` has not been generated from `specs/{spec.name}`, and the skill cannot run "
        "until it is"
    )
    if misplaced := misplaced_entry(context):
        advice = f"Move it, or {context.wording.clause('generate')}."
        yield misplaced.offer.with_finding(Finding(f"{lead}: {misplaced.reason}. {advice}"))
    else:
        yield Finding(f"{lead}. {context.wording.sentence('generate')}.")
