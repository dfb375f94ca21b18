"""What the word at the cursor is a member of: `args`, an agent, the parsed prompt, or a call's options.

A placeholder takes the word's place, the text is fixed until it parses, and the analysis that the rules
use says where the placeholder turned up.
"""

from cskill.analysis.context import Context
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import FILE_START
from cskill.contract import ACTION
from cskill.ide.half_typed import Typing, continuations
from cskill.languages.loading import MEMBER_OWNERS, PLACEHOLDER, Entered, Use

_RECEIVER = lazy_pattern(r"""(?<![\w$])(\w+)(?:["'][\])])?\s*\??\.\s*$""")
_ALIAS = lazy_pattern(rf"([\w$]+)\s+as\s+{ACTION}\b|\b{ACTION}\s*[=:]\s*([\w$]+)")


def use_at(context: Context, path: str, typing: Typing, shape: str = "{}") -> Use | None:
    """`shape` is the code to try at the cursor, with `{}` for the word."""
    names, entered = ways_in(context, path)
    for repairs, text in enumerate(dict.fromkeys(continuations(typing, shape.format(PLACEHOLDER)))):
        try:
            uses, is_sound = typing.language.completion.uses_in_draft(
                text, path, names, entered, context.code
            )
        except RecursionError:
            break
        if found := next((use for use in uses if use.name == PLACEHOLDER), None):
            return found
        if is_sound and not repairs:
            break
    # A helper that nothing calls yet usually gives the agent its own name.
    receiver = _RECEIVER.search(typing.before) if not typing.quote else None
    if receiver and (owner := MEMBER_OWNERS.get(("args", receiver[1]))):
        return Use(owner, PLACEHOLDER, path, FILE_START, via=receiver[1])
    return None


def ways_in(context: Context, path: str) -> tuple[list[str], list[Entered]]:
    """The functions of a file that may be the action, and those that other modules hand a value to."""
    real, facts = context.snapshot.real, context.loading.facts
    entered = [it for it in facts.entered if real(it.path) == real(path)] if facts else []
    return _action_names(context, path), entered


def _action_names(context: Context, path: str) -> list[str]:
    """What the action may be called in this file. Half-typed code can hide it from the checks."""
    snapshot, facts = context.snapshot, context.loading.facts
    names = [ACTION]
    if facts and snapshot.real(facts.path) == snapshot.real(path):
        names.append(snapshot.lines(path).line(facts.span.line)[facts.span.column : facts.span.end_column])
    entry = snapshot.text(context.entry_path) if context.entry else None
    return list(dict.fromkeys(names + [first or second for first, second in _ALIAS.findall(entry or "")]))
