"""Which of the skill names that a skill mentions match nothing."""

import re
from collections.abc import Iterator

from cskill.rules.context import Context
from cskill.skill import contract
from cskill.skill.loading import Mention

NUMBERING = re.compile(r"\d+[.)](?=\s)")
SEPARATOR = re.compile(r"\s*[,;]\s*")
SEVERAL_NAMES = re.compile(rf"[\w`-]+({SEPARATOR.pattern}[\w`-]+)+")


def unmatched_mentions(context: Context) -> Iterator[Mention]:
    if not context.mentions:
        return
    built_in = [
        name
        for name, generations in contract.BUILT_IN_SKILLS.items()
        if context.runtime == "any" or context.runtime in generations
    ]
    elsewhere = {contract.normalise_name(name) for name in (*built_in, *context.settings.host_skills)}
    for mention in context.mentions:
        name = contract.normalise_name(mention.name)
        if name.removesuffix("-cskill") in elsewhere:
            continue
        skills = context.catalogue.named(name)
        if mention.origin == "allow-list":
            if name == "none":
                continue  # Matching nothing is the point.
            skills = [
                skill
                for skill in skills
                if name == contract.normalise_name(skill.name)
                or name.endswith(f"-{contract.KINDS[skill.kind].record_type}")
            ]
        if not skills:
            yield mention


def malformation(mention: Mention) -> str | None:
    """How to mend an allow-list line that is more than one name, if it is."""
    if mention.origin != "allow-list":
        return None
    if NUMBERING.match(mention.name):
        return "Use `-` in place of the number."
    if SEVERAL_NAMES.fullmatch(mention.name):
        return "Put each skill on its own line."
    if re.search(r"[:(,#]|\s[-\u2013\u2014]\s", mention.name) or len(mention.name.split()) > 3:
        return "Keep only the skill's name on the line."
    return None
