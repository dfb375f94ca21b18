"""An allow-list, an instruction, a call or an example names a skill that does not exist.

A call to an unknown skill throws. An unknown name in an `oskill.md` allow-list vanishes without a word. An
allow-list matches a folder's name or a `name-cskill` name, never a bare title. Names are looked up in the
whole project: the folder of `cskill.toml`, else the git repository, else the folder that holds `skills/`.

In instructions and preparation, a name after a verb such as "call" or "use" is reported if it nearly matches
a skill, or if the sentence leaves little doubt that it means one: "call order-total", "use the `search`
skill". The main runtime leaves the library's own skills, such as `read`, off unless the host turns them on.

Correct the name. If your host registers the skill from elsewhere, list it under `host-skills`.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix
from cskill.base.text import closest, did_you_mean
from cskill.languages.loading import Mention
from cskill.rules.helpers.edits import rewrite
from cskill.rules.helpers.examples import examples_about
from cskill.rules.helpers.instructions import instructed_calls, means_a_skill
from cskill.rules.helpers.mentions import is_from_elsewhere, malformation, unmatched_mentions
from cskill.rules.rule import Finding, rule


@rule(
    "unknown-skill",
    "warning",
    __doc__,
    applies_to=lambda kind: (kind.can_run and not kind.is_skill_md) or kind.skill_lists,
    compares_skills=True,
)
def check(context: Context) -> Iterator[Finding]:
    yield from _in_examples(context)
    yield from _in_instructions(context)
    yield from _built_ins_left_off(context)
    for mention in unmatched_mentions(context):
        if malformation(mention):
            continue
        if finding := _by_former_name(context, mention):
            yield finding
            continue
        if titled := context.other_skills.named(mention.name):
            meant: str | None = titled[0].name
            message = f"`{mention.name}` is a title, and an allow-list never matches one. Write `{meant}`."
        else:
            effect = "this call throws" if mention.origin == "call" else "the runtime drops this line"
            meant = closest(mention.name, [skill.name for skill in context.other_skills.skills])
            hint = f" Did you mean `{meant}`?" if meant else ""
            message = f"No skill is called `{mention.name}`, so {effect}.{hint}"
        yield Finding(message, mention.path, mention.span, fixes=_corrections(context, mention, meant))


def _in_instructions(context: Context) -> Iterator[Finding]:
    for instruction in instructed_calls(context):
        name, span = instruction.name, instruction.span
        if context.other_skills.named(name) or is_from_elsewhere(context, name):
            continue
        others = {_letters(it.name): it.name for it in context.other_skills.skills if it != context.skill}
        # With no quotes it may be a plain word, unless it has a name's form.
        is_name = instruction.is_marked or not name.isalpha() or not name[1:].islower()
        near = get_close_matches(_letters(name), others, 1, 0.88) if is_name else []
        if near:
            mention = Mention(name, context.skill.descriptor_path, span, "call")
            message = f"No skill is called `{name}`. Did you mean `{others[near[0]]}`?"
            yield Finding(message, span=span, fixes=_corrections(context, mention, others[near[0]]))
        elif means_a_skill(context, instruction):
            yield Finding(f"No skill is called `{name}`, so the planner cannot do this step.", span=span)


def _by_former_name(context: Context, mention: Mention) -> Finding | None:
    """Only some versions know a skill by its title. The finding's subject is the name that all know."""
    others = context.other_skills
    found = [] if others.named(mention.name) else others.named_in_any_version(mention.name)
    if len(found) != 1 or not context.runtime.reads(found[0].traits.descriptor):
        return None
    # No version matched a bare title in an allow-list.
    if mention.origin == "allow-list" and not mention.name.endswith(f"-{found[0].traits.record_type}"):
        return None
    name, code = contract.normalise_name(found[0].name), context.code
    message = f"The {context.runtime.name} runtime knows no skill by its title. Write `{name}`."

    def edits() -> Iterable[Edit]:
        if mention.origin == "allow-list":
            return [Edit(mention.path, mention.span, name)]
        return context.language.fixes.rename_called_skill(code, mention, name)

    finding = Finding(message, mention.path, mention.span, subject=name)
    return rewrite(context, f"Change to `{name}`", edits).with_finding(finding)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _built_ins_left_off(context: Context) -> Iterator[Finding]:
    runtime = context.runtime
    from_host = set(map(contract.normalise_name, context.settings.host_skills))
    for mention in context.mentions if runtime.certainly(lambda profile: not profile.built_ins_win) else ():
        name = contract.normalise_name(mention.name).removesuffix("-cskill")
        if (
            name in contract.BUILT_IN_SKILLS
            and name not in from_host
            and not context.other_skills.named(name)
        ):
            yield Finding(
                f"The {runtime.name} runtime leaves its own skill `{name}` off. If your host passes "
                "`disableInternalSkills: false`, list the skill under `host-skills`.",
                mention.path,
                mention.span,
                subject=name,
            )


def _in_examples(context: Context) -> Iterator[Finding]:
    for examples in examples_about(context):
        for name, span in examples.skill_names:
            if not is_from_elsewhere(context, name) and not context.other_skills.named(name):
                hint = did_you_mean(name, [skill.name for skill in context.other_skills.skills])
                yield Finding(
                    f"No skill is called `{name}`, so this example cannot pass.{hint}", examples.path, span
                )


def _corrections(context: Context, mention: Mention, meant: str | None) -> tuple[Fix, ...]:
    """A skill hardly means itself, and other characters might end the string that the name goes into."""
    if meant is None or meant == context.skill.name or not re.fullmatch(r"[\w -]+", meant):
        return ()
    return (Fix(f"Change to `{meant}`", False, (Edit(mention.path, mention.span, meant),)),)
