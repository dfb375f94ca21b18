"""No folder above the skill is called `skills`.

The runtime discovers skills only below such a folder. It is a hint because a host can register other roots.

Move the skill, unless your host registers its folder.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.model import folder_above

_KINDS = tuple(kind for kind in contract.KINDS if kind != "skill")  # Other tools use SKILL.md too.


@rule("outside-skills-folder", "hint", __doc__, kinds=_KINDS)
def check(context: Context) -> Iterator[Finding]:
    folder = context.skill.folder
    if not (
        folder_above(folder, contract.SKILLS_FOLDER) or folder_above(folder, contract.FORMER_SKILLS_FOLDER)
    ):
        yield Finding(
            "The runtime searches only below `skills/`, so it misses this skill unless the host adds a root."
        )
