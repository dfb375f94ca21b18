"""Code lenses: Run, Test and Generate."""

from cskill.check.live import LiveCheck
from cskill.ide import commands
from cskill.ide.model import Invocation, Lens
from cskill.skill.examples import Example, read_examples
from cskill.skill.freshness import find_modules, stale_modules
from cskill.skill.model import Skill, find_entry
from cskill.text import FILE_START
from cskill.workspace.snapshot import Snapshot

_MOST_EXAMPLES = 5
"""More would not fit on a line. Each example also has a lens of its own, and a code action."""


def find_lenses(live: LiveCheck, path: str, *, has_prompt_box: bool) -> list[Lens]:
    snapshot, skill = live.snapshot, live.owner(path)
    if skill is None or not skill.is_code:
        return []
    examples = read_examples(snapshot, skill)
    if snapshot.real(path) == snapshot.real(examples.path):
        return [
            Lens(example.span, invocation)
            for example in examples.examples
            for invocation in (
                Invocation("Run", commands.RUN, skill, {"example": example.name}),
                Invocation("Test", commands.TEST, skill, {"examples": [example.name]}),
            )
        ]
    if not is_main_file(snapshot, skill, path):
        return []
    invocations = [
        *ways_to_run(snapshot, skill, has_prompt_box=has_prompt_box)[:_MOST_EXAMPLES],
        *ways_to_test(snapshot, skill),
    ]
    if find_modules(snapshot, skill):
        stale = len(stale_modules(snapshot, skill))
        invocations.append(Invocation(f"Generate ({stale} stale)", commands.GENERATE, skill))
    return [Lens(FILE_START, invocation) for invocation in invocations]


def is_main_file(snapshot: Snapshot, skill: Skill, path: str) -> bool:
    """Whether it is the descriptor, the entry, a spec or a spec's code."""
    files = [skill.descriptor_path, *(skill.path(entry) for entry in [find_entry(snapshot, skill)] if entry)]
    for module in find_modules(snapshot, skill):
        files += [module.spec.path, module.path]
    return snapshot.real(path) in map(snapshot.real, files)


def ways_to_run(snapshot: Snapshot, skill: Skill, *, has_prompt_box: bool) -> list[Invocation]:
    """An editor that cannot ask for a prompt is offered those of the examples."""
    if find_entry(snapshot, skill) is None:
        return []
    examples = read_examples(snapshot, skill).examples
    if has_prompt_box or not examples:
        return [Invocation("Run", commands.RUN, skill)]
    return [_run_example(skill, example) for example in examples]


def ways_to_test(snapshot: Snapshot, skill: Skill) -> list[Invocation]:
    return [Invocation("Test", commands.TEST, skill)] if read_examples(snapshot, skill).examples else []


def _run_example(skill: Skill, example: Example) -> Invocation:
    arguments = {"example": example.name, "prompt": example.prompt}
    return Invocation(f"Run: {' '.join(example.name.split())}", commands.RUN, skill, arguments)
