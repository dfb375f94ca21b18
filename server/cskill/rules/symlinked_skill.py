"""The skill's folder is a symlink.

Inside `skills/`, the runtime skips every symlinked folder without a word. A `skills` folder that is itself
a symlink is followed, and so are symlinked files.

Move the folder here, or make a real folder and link `cskill.md` and `src` into it.
"""

import os
from collections.abc import Iterator

from cskill import paths
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill.model import skills_root


@rule("symlinked-skill", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    root = skills_root(context.skill.folder)
    for folder in paths.ancestors(context.skill.folder):
        if root is None or folder == root:
            return
        if context.snapshot.is_link(folder):
            name = os.path.basename(folder)
            yield Finding(f"`{name}` is a symlink, which the runtime skips, so it never finds this skill.")
            return
