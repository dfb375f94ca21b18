"""An import, or the entry's name, works only because this disk ignores letter case.

macOS and Windows find `Util.mjs` when asked for `util.mjs`. On Linux, where agents usually run, the same
import fails.

Spell the name as it is on disk. A safe fix does that for imports.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.files.letter_case import ignores_case, spelling_on_disk
from cskill.rules.rule import Finding, rule


@rule("import-case", "warning", __doc__, rests_on_contract=False)
def check(context: Context) -> Iterator[Finding]:
    snapshot, skill = context.snapshot, context.skill
    if context.entry is None or not ignores_case(snapshot, skill.folder):
        return
    entry = spelling_on_disk(snapshot, skill.folder, context.entry)
    if entry != context.entry:
        yield Finding(f"The entry is spelled `{entry}`. On Linux the runtime finds only `{context.entry}`.")
    yield from map(Finding.of, context.faults("import-case"))  # From `javascript/checks/risks.py`.
