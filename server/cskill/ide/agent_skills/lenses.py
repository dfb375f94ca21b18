"""The commands in a skill's text, as an editor offers them: to run where they stand, or to complete."""

from collections import Counter

from cskill.agent_skills.documented import DocumentedCommand, documented_commands
from cskill.analysis.context import Context
from cskill.base.text import Span, one_line
from cskill.ide import commands
from cskill.ide.model import Invocation, Lens

_LONGEST_TITLE = 80


def commands_of(context: Context) -> list[DocumentedCommand]:
    code = context.code
    return code.snapshot.memo(("documented", code.skill, code.limits), lambda: documented_commands(code))


def command_lenses(context: Context, path: str, *, has_prompt_box: bool) -> list[Lens]:
    """A lens names its command only if there are several on the line."""
    found = _on_page(context, path, has_prompt_box)
    on_line = Counter(it.span.line for it in found)
    return [Lens(it.span, _run(context, it, is_named=on_line[it.span.line] > 1)) for it in found]


def command_actions(context: Context, path: str, span: Span, *, has_prompt_box: bool) -> list[Invocation]:
    return [
        _run(context, it, is_named=True)
        for it in _on_page(context, path, has_prompt_box)
        if it.span.line <= span.end_line and span.line <= it.span.end_line
    ]


def _on_page(context: Context, path: str, has_prompt_box: bool) -> list[DocumentedCommand]:
    """A placeholder needs a box in which to fill it in."""
    real = context.snapshot.real
    found = commands_of(context) if path.lower().endswith(".md") else ()
    return [it for it in found if real(it.page) == real(path) and (has_prompt_box or not it.has_placeholder)]


def _run(context: Context, command: DocumentedCommand, *, is_named: bool) -> Invocation:
    """One click must do no harm, so the run is in a scratch copy."""
    title, arguments = "Run", {"prompt": command.text, "scratch": True}
    if command.has_placeholder:
        title, arguments = "Run…", {**arguments, "edit": True}
    if is_named:
        line = one_line(" ".join(command.text.replace("\\\n", " ").split()))
        title += f" {line[:_LONGEST_TITLE]}{'…' * (len(line) > _LONGEST_TITLE)}"
    return Invocation(title, commands.RUN, context.skill, arguments)
