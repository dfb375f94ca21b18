"""Where a field is written: in the descriptor, in the code that reads it, and in the prompts of examples."""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.json_keys import Keys
from cskill.check.live import LiveCheck
from cskill.ide.fields.in_examples import prompts_in_examples
from cskill.ide.fields.other_sections import mentions
from cskill.ide.fields.prompts import Prompt
from cskill.ide.model import Place
from cskill.ide.skill_names import contexts_around
from cskill.languages.loading import Use
from cskill.skills.examples import read_examples
from cskill.skills.input_format.model import Field
from cskill.skills.model import agents_of


def described_at(context: Context) -> Iterator[tuple[Field, Place]]:
    """Each place where the descriptor names a field. The first for a field describes it."""
    path, input_format = context.skill.descriptor_path, context.input_format
    text, fields = context.snapshot.lines(path).text, {field.keys: field for field in input_format.fields}
    named = [(field.keys, at) for field in input_format.fields for at in field.places]
    for keys, at in dict.fromkeys((*named, *mentions(context.descriptor, input_format))):
        if keys in fields and text.startswith(keys[-1], at):
            yield fields[keys], Place(path, context.descriptor_span(at, at + len(keys[-1])))


def in_descriptor(context: Context, field: Field) -> list[Place]:
    return [place for named, place in described_at(context) if named.keys == field.keys]


def reads_of(context: Context, keys: Keys) -> list[Use]:
    return [use for use in context.uses if use.owner == "parsed" and use.keys == keys]


def example_prompts(live: LiveCheck, context: Context) -> Iterator[tuple[str, Prompt]]:
    """Those that this skill gets, in whoever's examples, each with its file."""
    real, skill = live.snapshot.real, context.skill
    owners = [skill, *(other.skill for other in contexts_around(live, skill))]
    owners += agents_of(owners)
    files = {real(read_examples(live.snapshot, it).path): it for it in owners if it.traits.can_run}
    for path, owner in files.items():
        for called, prompt in prompts_in_examples(live, owner, path):
            if real(called.folder) == real(skill.folder):
                yield path, prompt


def in_examples(live: LiveCheck, context: Context, field: Field) -> list[Place]:
    prompts = example_prompts(live, context)
    return [Place(path, span) for path, prompt in prompts for span in prompt.spans_of(field.keys)]
