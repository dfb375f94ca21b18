"""An import, or the entry's name, works only because this disk ignores letter case.

macOS and Windows find `Util.mjs` when asked for `util.mjs`. On Linux, where agents usually run, the same
import fails.

Spell the name as it is on disk. A safe fix does that for imports.
"""

import os
from collections.abc import Iterator

from cskill.diagnostics import Fix
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.workspace.letter_case import ignores_case, spelling_on_disk


@rule("import-case", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    snapshot, skill = context.snapshot, context.skill
    if context.entry is None or not ignores_case(snapshot, skill.folder):
        return
    entry = spelling_on_disk(snapshot, skill.folder, context.entry)
    if entry != context.entry:
        yield Finding(f"The entry is spelled `{entry}`. On Linux the runtime finds only `{context.entry}`.")
    from cskill.javascript.corrections import replace_specifier
    from cskill.javascript.module_faults import live_requests

    for module in context.graph.authored if context.graph else ():
        for request, target in live_requests(context.modules, module):
            if target.kind != "file":
                continue
            start, written = os.path.dirname(module.path), request.specifier
            if not written.startswith("."):
                start = target.spelled.rpartition("node_modules")[0] + "node_modules"
            actual = spelling_on_disk(snapshot, start, written)
            if actual != written:
                edit = replace_specifier(module, request, actual)
                yield Finding(
                    f"On disk this is `{actual}`. The import works here, but fails on Linux.",
                    module.path,
                    module.locator.span(request.place),
                    fixes=(Fix(f"Import `{actual}`", True, (edit,)),) if edit else (),
                )
