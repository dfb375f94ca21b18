"""The skill has no entry module, and no spec that would produce one.

The runtime imports the first regular file of `src/index.mjs` and `src/index.js`. It tries no other name
and no other folder, and fails the call with "No valid entrypoint found".

Create `src/index.mjs` with an exported `action`, or write `specs/index.mjs.md` and run `cskill generate`.
An unsafe fix moves a misplaced entry into `src/` with its spec, and adjusts the imports of it and to it.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.helpers.misplaced_entry import misplaced_entry
from cskill.rules.rule import Finding, rule


@rule("missing-entry", "error", __doc__, rests_on_contract=True)
def check(context: Context) -> Iterator[Finding]:
    if context.entry or any(spec.target in contract.ENTRIES for spec in context.specs):
        return
    lead = f"The runtime finds no `{'` or `'.join(context.runtime.entries[:-1])}`, so every call fails"
    if misplaced := misplaced_entry(context):
        yield misplaced.offer.with_finding(Finding(f"{lead}: {misplaced.reason}."))
    else:
        yield Finding(f"{lead}. {_advice(context)}")


def _advice(context: Context) -> str:
    snapshot, skill = context.snapshot, context.skill
    if error := snapshot.listing_error(skill.path("src")):
        return f"`src/` cannot be read: {error.reason}."
    for entry in context.runtime.entries:
        if snapshot.is_link(skill.path(entry)) and snapshot.kind(skill.path(entry)) is None:
            return f"`{entry}` is a symlink to nothing."
        if snapshot.kind(skill.path(entry)):
            return f"`{entry}` is not a regular file."
    for spec in context.specs:
        if spec.target.lower().partition(".")[0] == "src/index":
            return f"`specs/{spec.name}` would generate `{spec.target}`: rename it to `index.mjs.md`."
    entry = context.runtime.entries[0]
    return f"Create `{entry}` with an exported `action`, or describe it in `specs/index.mjs.md`."
