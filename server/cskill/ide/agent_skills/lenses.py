"""A Run lens on each command in a skill's text."""

from cskill.agent_skills.documented import documented_commands
from cskill.analysis.context import Context
from cskill.ide import commands
from cskill.ide.model import Invocation, Lens


def command_lenses(context: Context, path: str, *, has_prompt_box: bool) -> list[Lens]:
    """One click must do no harm, so the run is in a scratch copy. A placeholder needs a box to edit it."""
    page = context.snapshot.real(path)
    return [
        Lens(
            it.span,
            Invocation(
                "Run…" if it.has_placeholder else "Run",
                commands.RUN,
                context.skill,
                {"prompt": it.text, "scratch": True, **({"edit": True} if it.has_placeholder else {})},
            ),
        )
        for it in documented_commands(context.code)
        if context.snapshot.real(it.page) == page and (has_prompt_box or not it.has_placeholder)
    ]
