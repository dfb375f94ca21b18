"""No folder above the skill is called `skills`.

The runtime discovers skills only below such a folder. It is a hint because a host can register other roots.

Move the skill. If your host registers its folder, list that under `skill-roots` in `cskill.toml`.
"""

from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skills.discovery import host_root_of
from cskill.skills.model import folder_above, former_root


@rule("outside-skills-folder", "hint", __doc__, applies_to=lambda kind: not kind.is_skill_md)
def check(context: Context) -> Iterator[Finding]:
    folder = context.skill.folder
    if not (
        folder_above(folder, contract.SKILLS_FOLDER)
        or former_root(folder)
        or host_root_of(context.snapshot, folder)
    ):
        searched = context.runtime.profiles[-1].skills_folder
        yield Finding(
            f"The runtime searches only below `{searched}/`, so it misses this skill "
            "unless the host adds a root."
        )
