"""A module that has a spec lies beside the descriptor, and the spec generates it in `src/`.

Earlier versions of the library kept all code there. Generating would now write a second copy that nothing
imports.

Move the module into `src/`. An unsafe fix does, and adjusts the imports of it and to it.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.base.diagnostics import Fix, Move
from cskill.languages.known import language_of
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
            edits = language_of(name).fixes.edits_for_move(context.code, source, target)
            move = Fix(f"Move `{name}` to `{spec.target}`", False, edits or (), (Move(source, target),))
            message = f"`specs/{spec.name}` generates `{spec.target}`, but the skill loads `{name}`."
            yield Finding(message, source, fixes=() if edits is None else (move,))
