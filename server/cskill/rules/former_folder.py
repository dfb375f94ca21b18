"""The skill lies in `.AchillesSkills/`, which the runtime no longer searches.

Both generations look only in folders called `skills`, and ignore the former name without a word.

Rename the folder to `skills`.
"""

from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.rules.rule import Finding, rule
from cskill.skill import contract
from cskill.skill.model import folder_above, skills_root


@rule("former-folder", "warning", __doc__, kinds=None)
def check(context: Context) -> Iterator[Finding]:
    folder = context.skill.folder
    if not skills_root(folder) and (name := folder_above(folder, contract.FORMER_SKILLS_FOLDER)):
        yield Finding(f"The runtime no longer searches `{name}/`. Rename it to `{contract.SKILLS_FOLDER}/`.")
