"""The skill lies inside another skill's folder.

The runtime stops descending at the first folder that has a descriptor, so it never sees the inner skill.

Move it beside the outer skill.
"""

import os
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base import paths
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.kind import kinds
from cskill.skills.model import skills_root


@rule("nested-skill", "warning", __doc__, applies_to=every_kind, is_about_library=True)
def check(context: Context) -> Iterator[Finding]:
    root = skills_root(context.skill.folder)
    for folder in paths.ancestors(os.path.dirname(context.skill.folder)):
        if root is None or folder == root:
            return
        for kind in kinds().values():
            stops = all(kind.descriptor not in it.ignored_descriptors for it in context.runtime.profiles)
            if stops and context.snapshot.is_file(paths.join(folder, kind.descriptor)):
                name = os.path.basename(folder)
                yield Finding(
                    f"The runtime stops at the skill `{name}`, so it never finds this one inside it."
                )
                return
