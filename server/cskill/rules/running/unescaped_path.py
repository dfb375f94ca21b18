"""The skill's path has a character that the recursive runtime does not escape.

That runtime imports `file://` followed by the entry's path as it is. A `#` or `?` cuts the URL short and
a `%` starts an escape, so the import fails. It is a warning because the skill may be deployed to another
path. The main runtime is not affected.

Rename the folder.
"""

import os
import re
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule


@rule("unescaped-path", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    is_unescaped = context.runtime.certainly(lambda profile: not profile.escapes_entry_path)
    if is_unescaped and (found := re.search("[#?%]", context.skill.folder)):
        name = next(part for part in context.skill.folder.split(os.sep) if found[0] in part)
        yield Finding(
            f"The {context.runtime.name} runtime cannot load a skill with `{found[0]}` in its path. "
            f"Rename `{name}`."
        )
