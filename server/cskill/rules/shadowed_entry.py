"""An entry is hidden by another one.

The runtime loads the first of `src/index.mjs` and `src/index.js` that exists (cskill then tries
`src/index.py`), even if it is broken. Edits to the hidden file have no effect.

Delete or rename one of them.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract


@rule("shadowed-entry", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    for entry in contract.ENTRIES[contract.ENTRIES.index(context.entry) + 1 :] if context.entry else ():
        path = context.skill.path(entry)
        if not context.snapshot.is_file(path) or context.snapshot.real(path) in context.loaded_files:
            continue
        # A JavaScript entry that starts the Python one is a way to run it in the library.
        if entry != contract.PYTHON_ENTRY or "index.py" not in (
            context.snapshot.text(context.entry_path) or ""
        ):
            yield Finding(f"The runtime never loads this file, because `{context.entry}` comes first.", path)
