"""An allow-list or a call names a skill that does not exist.

A call to an unknown skill throws. An unknown name in an `oskill.md` allow-list vanishes without a word. An
allow-list matches a folder's name or a `name-cskill` name, never a bare title. Names are looked up in the
whole project: the folder of `cskill.toml`, else the git repository, else the folder that holds `skills/`.

Correct the name. If your host registers the skill from elsewhere, list it under `host-skills`.
"""

import re
from collections.abc import Iterator

from cskill.diagnostics import Edit, Fix
from cskill.rules.context import Context
from cskill.rules.mentions import malformation, unmatched_mentions
from cskill.rules.rule import Finding, rule
from cskill.skill.loading import Mention
from cskill.text import closest


@rule("unknown-skill", "warning", __doc__, kinds=("cskill", "oskill"), compares_skills=True)
def check(context: Context) -> Iterator[Finding]:
    for mention in unmatched_mentions(context):
        if malformation(mention):
            continue
        if titled := context.catalogue.named(mention.name):
            meant: str | None = titled[0].name
            message = f"`{mention.name}` is a title, and an allow-list never matches one. Write `{meant}`."
        else:
            effect = "this call throws" if mention.origin == "call" else "the runtime drops this line"
            meant = closest(mention.name, [skill.name for skill in context.catalogue.skills])
            hint = f" Did you mean `{meant}`?" if meant else ""
            message = f"No skill is called `{mention.name}`, so {effect}.{hint}"
        yield Finding(message, mention.path, mention.span, fixes=_corrections(context, mention, meant))


def _corrections(context: Context, mention: Mention, meant: str | None) -> tuple[Fix, ...]:
    """A skill hardly means itself, and other characters might end the string that the name goes into."""
    if meant is None or meant == context.skill.name or not re.fullmatch(r"[\w -]+", meant):
        return ()
    return (Fix(f"Change to `{meant}`", False, (Edit(mention.path, mention.span, meant),)),)
