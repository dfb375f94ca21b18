"""Two skills answer to the same name.

The runtime keeps the one that it registers last, without a word. Names are compared in lower case, with
other characters turned into hyphens. A skill answers to its folder's name, and on the recursive runtime
to its title too. Skills are compared within one `skills` folder and with those of the folders above it.

Within one `skills` folder, the path that sorts last wins. Capitals sort first on Linux and macOS, but not on
Windows. Between two `skills` folders, the outer one wins on the recursive runtime, and the inner one on main.

For `SKILL.md`, the `name` in the front matter counts. In a coding agent's folder, it is compared with the
project's other skills, for each agent that keeps one skill of a name.

Rename one of them.
"""

import os
from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base import paths
from cskill.base.diagnostics import Related
from cskill.base.text import Span
from cskill.contract.coding_agents import CODING_AGENTS
from cskill.rules.helpers.hosts import doing
from cskill.rules.rule import Finding, every_kind, rule
from cskill.skills.model import Skill, agent_folder, skills_root


@rule("duplicate-name", "warning", __doc__, applies_to=every_kind, compares_skills=True)
def check(context: Context) -> Iterator[Finding]:
    is_shared = context.skill.traits.is_skill_md
    if is_shared and (root := agent_folder(context.skill.folder)):
        yield from _for_coding_agents(context, root)
        return
    rivals = context.other_skills.rivals()
    if not context.is_for_library:
        # A rival that only the library can load shows that the project uses it.
        rivals = {it: name for it, name in rivals.items() if not it.traits.is_skill_md}
    if not rivals:
        return
    name = rivals[min(rivals)]
    order = context.other_skills.registered_as(name, context.runtime.profiles[-1])
    other = next(it for it in reversed(order) if it != context.skill)
    shown = paths.relative(other.descriptor_path, os.path.dirname(context.skill.folder))
    yield Finding(
        f"`{shown}` also answers to `{name}`. {_verdict(context, other, name)} Rename one.",
        related=tuple(
            Related(rival.descriptor_path, Span(0, 0, 0, 0), "has the same name")
            for rival in sorted(rivals)[:5]
        ),
    )


def _verdict(context: Context, other: Skill, name: str) -> str:
    skill = context.skill
    winners = {}
    for profile in context.runtime.profiles:
        order = context.other_skills.registered_as(name, profile)
        winners[profile.name] = "this one" if order.index(skill) > order.index(other) else "that one"
    winner, *differing = dict.fromkeys(winners.values())
    if differing:
        each = ", and ".join(f"{it} wins on the {version} runtime" for version, it in winners.items())
        return f"In an agent that finds both, {each}."
    if skills_root(other.folder) != skills_root(skill.folder):
        return f"In an agent that finds both, {winner} wins."
    # Node sorts a folder's names by their bytes. On Windows it keeps the disk's order, which ignores case.
    own, others = skill.folder.upper().split(os.sep), other.folder.upper().split(os.sep)
    if own != others and (own > others) != (winner == "this one"):
        return f"{winner.capitalize()} wins on Linux and macOS. On Windows it depends on the disk's order."
    return f"{winner.capitalize()} wins, as the runtime registers it later."


def _for_coding_agents(context: Context, root: str) -> Iterator[Finding]:
    clashes: dict[str, tuple[Skill, str, list[str]]] = {}
    for key, (other, *_) in context.other_skills.rivals_for_coding_agents(root).items():
        host, _slash, name = key.partition("/")
        clashes.setdefault(other.name, (other, name, []))[2].append(CODING_AGENTS[host].title)
    for other, name, titles in clashes.values():
        yield Finding(
            f"`{paths.relative(other.descriptor_path, root)}` is also called `{name}`, and "
            f"{doing(titles, 'offer')} only one skill under a name. Which one depends on "
            "the order in which the folders are read. Rename one.",
            related=(Related(other.descriptor_path, Span(0, 0, 0, 0), "has the same name"),),
        )
