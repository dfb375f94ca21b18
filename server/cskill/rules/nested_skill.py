"""The skill lies inside another skill's folder.

The runtime stops descending at the first folder that has a descriptor, so it never sees the inner skill.

Move it beside the outer skill.
"""

import os
from collections.abc import Iterator

from cskill import paths
from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.model import skills_root


@rule("nested-skill", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    root = skills_root(context.skill.folder)
    for folder in paths.ancestors(os.path.dirname(context.skill.folder)):
        if root is None or folder == root:
            return
        for kind in contract.KINDS.values():
            stops = set(contract.generations(context.runtime)) <= set(kind.generations)
            if stops and context.snapshot.is_file(paths.join(folder, kind.descriptor)):
                name = os.path.basename(folder)
                yield Finding(
                    f"The runtime stops at the skill `{name}`, so it never finds this one inside it."
                )
                return
