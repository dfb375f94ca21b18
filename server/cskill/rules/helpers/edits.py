"""Fixes that several rules offer."""

from cskill import contract
from cskill.analysis.context import Context
from cskill.base.diagnostics import Edit, Fix, Move
from cskill.languages.known import language_of
from cskill.skills.model import Skill


def rename_descriptor(skill: Skill) -> Fix:
    name = skill.traits.descriptor
    return Fix(f"Rename to `{name}`", False, moves=(Move(skill.descriptor_path, skill.path(name)),))


def as_code_skill(context: Context) -> tuple[Fix, ...]:
    """For a skill with a module beside its descriptor, if that module would work as an entry."""
    skill, path = context.skill, context.skill.path(context.side_module or "")
    data = context.snapshot.read(path)
    if not isinstance(data, bytes) or not language_of(path).loader.defines_action(data):
        return ()
    # Such a module was also given the prompt as `input`, which a Code Skill is not.
    facts = language_of(path).loader.load(context.code, context.side_module or "").facts
    reads_input = [use for use in (facts.uses if facts else ()) if (use.owner, use.name) == ("args", "input")]
    edits = [context.language.fixes.rename_member(context.code, use, "promptText") for use in reads_input]
    move = Move(skill.descriptor_path, skill.path(contract.DESCRIPTOR))
    return (
        ()
        if None in edits
        else (Fix("Make it a Code Skill", False, tuple(it for part in edits for it in part or ()), (move,)),)
    )


def fixed_by(title: str, edits: tuple[Edit, ...] | None) -> tuple[Fix, ...]:
    """An unsafe fix, if there are edits."""
    return (Fix(title, False, edits),) if edits else ()
