"""The skill's folder is a symlink.

Inside `skills/`, the runtime skips every symlinked folder without a word. A `skills` folder that is itself
a symlink is followed, and so are symlinked files.

Move the folder here, or make a real folder and link `cskill.md` and `src` into it.
"""

import os
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base import paths
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.model import skills_root


@rule("symlinked-skill", "warning", __doc__, applies_to=every_kind, is_about_library=True)
def check(context: Context) -> Iterator[Finding]:
    root = skills_root(context.skill.folder)
    for folder in paths.ancestors(context.skill.folder):
        if root is None or folder == root:
            return
        if context.snapshot.is_link(folder):
            name = os.path.basename(folder)
            yield Finding(f"`{name}` is a symlink, which the runtime skips, so it never finds this skill.")
            return
