"""An entry is hidden by another one.

The runtime loads the first of `src/index.mjs` and `src/index.js` that exists (cskill then tries
`src/index.py`), even if it is broken. Edits to the hidden file have no effect.

Delete or rename one of them.
"""

import posixpath
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.languages.known import language_of
from cskill.rules.rule import Finding, rule


@rule("shadowed-entry", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    entries = context.runtime.entries
    for entry in entries[entries.index(context.entry) + 1 :] if context.entry else ():
        path = context.skill.path(entry)
        if not context.snapshot.is_file(path) or context.snapshot.real(path) in context.loaded_files:
            continue
        # A JavaScript entry that starts the Python one is a way to run it in the library.
        is_foreign = language_of(entry) is not context.language
        name = posixpath.basename(entry)
        if not (
            is_foreign and context.language.loader.has_in_a_string(context.code, context.entry_path, name)
        ):
            yield Finding(f"The runtime never loads this file, because `{context.entry}` comes first.", path)
