"""Input Format and the code disagree about a field of the prompt, or about its values.

Input Format is all that a planner knows of how to call a skill, and the runtime never compares it with the
code. Three things are reported: a field that nothing reads, a field that the code needs and the text never
names, and a listed value that the code refuses because it has no case for it.

The prompt is followed through helpers and modules. Nothing is reported for JSON that goes where it cannot be
followed, for a field that the text calls ignored, or for an alias or a fallback in the code. In a prompt that
is not JSON, only a field that is written as `name: value` counts, since the name of any other is never sent.

Correct the name on either side, or add the field to Input Format.
"""

from collections.abc import Iterator

from cskill.analysis.context import Context
from cskill.analysis.drift import Dispatch, drift_of, similar
from cskill.base.diagnostics import Fix, Related
from cskill.base.text import Span, first_of
from cskill.languages.loading import Use
from cskill.rules.helpers.input_format import added_fields, renamed_value, renaming
from cskill.rules.rule import Finding, rule
from cskill.skills.input_format.model import Field


@rule("input-format-drift", "warning", __doc__)
def check(context: Context) -> Iterator[Finding]:
    if (drift := drift_of(context)) is None:
        return
    yield from (_unread(context, field, read) for field, read in drift.unread.items())
    offered = {read.keys: field for field, read in drift.unread.items() if read}
    yield from (_needed(context, read, offered.get(read.keys)) for read in drift.needed)
    for field in drift.fields:
        if field.values and (dispatch := drift.dispatch(field)):
            yield from _lacking_values(context, field, dispatch)


def _unread(context: Context, field: Field, meant: Use | None) -> Finding:
    message = f"Input Format offers `{'.'.join(field.keys)}`, but the code never reads it."
    span = _span(context, field.places[0], field.name)
    if meant is None:
        return Finding(f"{message} Read it, or say that it is ignored.", span=span, subject=field.name)
    return Finding(
        f"{message} It reads `{meant.name}`.",
        span=span,
        related=(Related(meant.path, meant.span, f"`{meant.name}` is read here"),),
        fixes=renaming(context, field, meant),
        subject=field.name,
    )


def _needed(context: Context, read: Use, offered: Field | None) -> Finding:
    message = f"The code needs `{'.'.join(read.keys)}` in the prompt, but Input Format never names it."
    adding = Fix(f"Add `{read.name}` to Input Format", False, added_fields(context, [(read, True)]))
    if offered is None:
        return Finding(message, read.path, read.span, fixes=(adding,), subject=read.name)
    span = _span(context, offered.places[0], offered.name)
    return Finding(
        f"{message} It offers `{offered.name}`.",
        read.path,
        read.span,
        (Related(context.skill.descriptor_path, span, f"`{offered.name}` is offered here"),),
        (*renaming(context, offered, read), adding),
        subject=read.name,
    )


def _lacking_values(context: Context, field: Field, dispatch: Dispatch) -> Iterator[Finding]:
    place, lacking, unlisted = dispatch
    others = f" It takes {first_of([f'`{it}`' for it in unlisted], 3)}, which the list lacks." * bool(
        unlisted
    )
    for value, offset in lacking:
        meant = similar(value, unlisted)
        fix = meant and Fix(f"List `{meant}` instead", False, renamed_value(context, field, value, meant))
        yield Finding(
            f"Input Format lists `{value}` for `{field.name}`, but the code has no case for it.{others}",
            span=_span(context, offset, value),
            related=(Related(place.path, place.span, "Other values are refused here"),),
            fixes=(fix,) if fix else (),
            subject=value,
        )


def _span(context: Context, offset: int, text: str) -> Span:
    return context.descriptor_span(offset, offset + len(text))
