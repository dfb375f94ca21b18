"""A module that has a spec lies beside the descriptor, and the spec generates it in `src/`.

Earlier versions of the library kept all code there. Generating would now write a second copy that nothing
imports.

Move the module into `src/`. An unsafe fix does, and adjusts the imports of it and to it.
"""

from collections.abc import Iterator
from functools import partial

from cskill.analysis.context import Context
from cskill.base.diagnostics import Fix, Move
from cskill.languages.known import language_of
from cskill.rules.helpers.edits import offer
from cskill.rules.rule import Finding, rule


@rule("misplaced-module", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    snapshot, skill = context.snapshot, context.skill
    for spec in context.specs if (context.entry or "").startswith("src/") else ():
        name, target = spec.target.removeprefix("src/"), skill.path(spec.target)
        if (
            snapshot.kind(target) is None
            and snapshot.real(source := skill.path(name)) in context.loaded_files
        ):
            message = f"`specs/{spec.name}` generates `{spec.target}`, but the skill loads `{name}`."
            yield offer(context, partial(_move, context, name, spec.target)).with_finding(
                Finding(message, source)
            )


def _move(context: Context, old: str, new: str) -> Fix:
    move = Move(context.skill.path(old), context.skill.path(new))
    edits = language_of(old).fixes.edits_for_move(context.code, *move)
    return Fix(f"Move `{old}` to `{new}`", False, tuple(edits), (move,))
