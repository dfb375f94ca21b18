"""Code lenses: Run, Test, Draft examples and Generate."""

from cskill.base.text import FILE_START
from cskill.check.live import LiveCheck
from cskill.files.snapshot import Snapshot
from cskill.ide import commands
from cskill.ide.example_keys import examples_owner
from cskill.ide.model import Invocation, Lens
from cskill.skills.discovery import takes_commands
from cskill.skills.examples import Example, read_examples
from cskill.skills.freshness import find_modules
from cskill.skills.library import find_entry
from cskill.skills.model import Skill

_MOST_EXAMPLES = 5
"""More would not fit on a line. Each example also has a lens of its own, and a code action."""


def find_lenses(live: LiveCheck, path: str, *, has_prompt_box: bool) -> list[Lens]:
    snapshot, skill = live.snapshot, examples_owner(live, path) or live.owner(path)
    if skill is None or not owns_its_runs(snapshot, skill):
        return []
    examples = read_examples(snapshot, skill)
    if snapshot.real(path) == snapshot.real(examples.path):
        if not (examples.examples or examples.problems):
            return [Lens(FILE_START, invocation) for invocation in ways_to_test(snapshot, skill)]
        return [
            Lens(example.span, invocation)
            for example in examples.examples
            for invocation in (
                Invocation("Run", commands.RUN, skill, {"example": example.name}),
                Invocation("Test", commands.TEST, skill, {"examples": [example.name]}),
            )
        ]
    of_commands = []
    if skill.traits.is_skill_md:
        from cskill.ide.agent_skills.lenses import command_lenses

        of_commands = command_lenses(live.checker.context(skill), path, has_prompt_box=has_prompt_box)
    if not is_main_file(snapshot, skill, path):
        return of_commands
    invocations = [
        *ways_to_run(snapshot, skill, has_prompt_box=has_prompt_box)[:_MOST_EXAMPLES],
        *ways_to_test(snapshot, skill),
    ]
    if skill.traits.has_code and (modules := find_modules(snapshot, skill)):
        stale, untracked = sum(it.is_stale for it in modules), sum(not it.is_tracked for it in modules)
        state = f"{untracked} not tracked" if untracked and not stale else f"{stale} stale"
        invocations.append(Invocation(f"Generate ({state})", commands.GENERATE, skill))
    return [Lens(FILE_START, invocation) for invocation in invocations] + of_commands


def owns_its_runs(snapshot: Snapshot, skill: Skill) -> bool:
    """Beside another descriptor, a `SKILL.md` leaves runs and examples to that one."""
    return takes_commands(snapshot, skill.folder) if skill.traits.is_skill_md else skill.traits.can_run


def is_all_prose(snapshot: Snapshot, skill: Skill) -> bool:
    return skill.traits.is_skill_md and not (
        _has_code(snapshot, skill) or read_examples(snapshot, skill).examples
    )


def is_main_file(snapshot: Snapshot, skill: Skill, path: str) -> bool:
    """Whether it is the descriptor, the entry, a spec or a spec's code."""
    files = [skill.descriptor_path, *(skill.path(entry) for entry in [find_entry(snapshot, skill)] if entry)]
    for module in find_modules(snapshot, skill):
        files += [module.spec.path, module.path]
    return snapshot.real(path) in map(snapshot.real, files)


def ways_to_run(snapshot: Snapshot, skill: Skill, *, has_prompt_box: bool) -> list[Invocation]:
    """An editor that cannot ask for a prompt is offered those of the examples."""
    examples = read_examples(snapshot, skill).examples
    if is_all_prose(snapshot, skill) or (skill.traits.has_code and not _has_code(snapshot, skill)):
        return []
    # With no command to run, such an editor has the lenses in the text.
    if skill.traits.is_skill_md and not (has_prompt_box or examples):
        return []
    if has_prompt_box or not examples:
        return [Invocation("Run", commands.RUN, skill)]
    return [_run_example(skill, example) for example in examples]


def ways_to_test(snapshot: Snapshot, skill: Skill) -> list[Invocation]:
    """With no examples, the way to get some."""
    found = read_examples(snapshot, skill)
    if found.examples or found.problems:
        return [Invocation("Test", commands.TEST, skill)]
    has_code = _has_code(snapshot, skill)
    return [Invocation("Draft examples", commands.DRAFT, skill, {"dryRun": True})] if has_code else []


def _has_code(snapshot: Snapshot, skill: Skill) -> bool:
    """An entry, or for a `SKILL.md` a script."""
    if skill.traits.is_skill_md:
        from cskill.agent_skills.documented import scripts_of

        return snapshot.memo(("has scripts", skill), lambda: bool(scripts_of(snapshot, skill)))
    return skill.traits.has_code and find_entry(snapshot, skill) is not None


def _run_example(skill: Skill, example: Example) -> Invocation:
    arguments = {"example": example.name, "prompt": example.prompt}
    return Invocation(f"Run: {' '.join(example.name.split())}", commands.RUN, skill, arguments)
