"""Two skills answer to the same name.

The runtime keeps the one that it registers last, without a word. Names are compared in lower case, with
other characters turned into hyphens. A skill answers to its folder's name, and on the recursive generation
to its title too. Skills are compared within one `skills` folder and with those of the folders above it.

Rename one of them.
"""

import os
from collections.abc import Iterator

from cskill import paths
from cskill.diagnostics import Related
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.text import Span


@rule("duplicate-name", "warning", __doc__, kinds=None, compares_skills=True)
def check(context: Context) -> Iterator[Finding]:
    rivals = context.catalogue.rivals()
    if not rivals:
        return
    other, name = min(rivals.items())
    shown = paths.relative(other.descriptor_path, os.path.dirname(context.skill.folder))
    yield Finding(
        f"`{shown}` also answers to `{name}`, and the runtime keeps only one of them. Rename one.",
        related=tuple(
            Related(rival.descriptor_path, Span(0, 0, 0, 0), "has the same name")
            for rival in sorted(rivals)[:5]
        ),
    )
