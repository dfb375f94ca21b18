"""Which of the skill names that a skill mentions match nothing."""

import re
from collections.abc import Iterator

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.languages.loading import Mention
from cskill.skills.registry import registered_in

NUMBERING = lazy_pattern(r"\d+[.)](?=\s)")
SEPARATOR = lazy_pattern(r"\s*[,;]\s*")
SEVERAL_NAMES = lazy_pattern(rf"[\w`-]+({SEPARATOR.pattern}[\w`-]+)+")


def unmatched_mentions(context: Context) -> Iterator[Mention]:
    for mention in context.mentions:
        name = contract.normalise_name(mention.name)
        if is_from_elsewhere(context, name):
            continue
        skills = context.other_skills.named(name)
        if mention.origin == "allow-list":
            if name == "none":
                continue  # Authors write such a name on purpose, to match no skill.
            skills = [
                skill
                for skill in skills
                if name == contract.normalise_name(skill.name)
                or name.endswith(f"-{skill.traits.record_type}")
            ]
        if not skills:
            yield mention


def is_from_elsewhere(context: Context, name: str) -> bool:
    """Whether the library or the host has a skill of this name."""
    built_in = [name for profile in context.runtime.profiles for name in profile.built_in_skills]
    in_roots = [
        skill.name
        for root in context.settings.skill_roots
        for skill in registered_in(context.snapshot, root, context.runtime)
    ]
    elsewhere = map(contract.normalise_name, (*built_in, *context.settings.host_skills, *in_roots))
    return contract.normalise_name(name).removesuffix("-cskill") in elsewhere


def malformation(mention: Mention) -> str | None:
    """How to fix an allow-list line that is more than one name, if it is."""
    if mention.origin != "allow-list":
        return None
    if NUMBERING.match(mention.name):
        return "Use `-` in place of the number."
    if SEVERAL_NAMES.fullmatch(mention.name):
        return "Put each skill on its own line."
    if re.search(r"[:(,#]|\s[-\u2013\u2014]\s", mention.name) or len(mention.name.split()) > 3:
        return "Keep only the skill's name on the line."
    return None
