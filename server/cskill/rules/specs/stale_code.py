"""A spec has changed since its code was generated.

The runtime loads the code, never the spec, so the skill still behaves as the earlier spec said. Specs are
compared by content, with `cskill.generated.json` or else with their copy in `specs/.backup/`. A clone, a
`touch` or other line ends make nothing stale.

Run `cskill generate`. If the code already does what the spec now says, run `cskill generate --accept`.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.contract import RECORD
from cskill.rules.rule import Finding, rule
from cskill.skills.freshness import find_modules
from cskill.skills.record import read_record


@rule("stale-code", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    snapshot, skill = context.snapshot, context.skill
    modules = find_modules(snapshot, skill)
    if not modules or context.runtime.entries != contract.ENTRIES:
        return
    record = read_record(snapshot, skill)
    if record.problem:
        yield Finding(f"Cannot tell which code is stale. {record.problem}", skill.path(RECORD))
        return
    backup = skill.path(f"{contract.SPECS_FOLDER}/{contract.BACKUP_FOLDER}")
    # With no entry, `entry-not-generated` speaks. With nothing ever generated, the specs are notes.
    is_kept_generated = context.entry is not None and (bool(record.modules) or snapshot.is_dir(backup))
    generate = context.wording.sentence("generate")
    for module in modules:
        if module.spec_changed:
            yield Finding(
                f"This spec has changed since `{module.spec.target}` was made from it, and the runtime "
                f"loads only the code. {generate}.",
                module.spec.path,
            )
        elif module.code == "missing" and is_kept_generated:
            yield Finding(
                f"`{module.spec.target}` has not been generated from this spec. {generate}.",
                module.spec.path,
            )
