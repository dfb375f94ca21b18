"""Words for what the hosts of `SKILL.md` do. One fault gets one finding, however many hosts meet it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from cskill.base.diagnostics import Fix
from cskill.base.text import Span
from cskill.rules.rule import Finding

if TYPE_CHECKING:
    from cskill.agent_skills.loading import Readings


class _Effect(NamedTuple):
    is_refusal: bool
    titles: list[str]
    what: str
    why: str
    span: Span
    fixes: list[Fix]


def doing(titles: list[str], verb: str) -> str:
    *others, last = titles
    return f"{', '.join(others)} and {last} {verb}" if others else f"{last} {verb}s"


def front_matter_findings(readings: "Readings", *, refusals: bool) -> Iterator[Finding]:
    """A fault that makes one host drop the skill and another misread it counts as a refusal.

    It counts as a misreading if the skill was made for the host that misreads it.
    """
    for effects in _by_fault(readings):
        effects.sort(key=lambda it: readings.made_for not in it.titles)
        if effects[0].is_refusal == refusals:
            fixes = dict.fromkeys(fix for effect in effects for fix in effect.fixes)
            yield Finding(" ".join(_sentences(effects)), span=effects[0].span, fixes=tuple(fixes))


def _by_fault(readings: "Readings") -> list[list[_Effect]]:
    header = readings.header
    faults: dict[int, list[_Effect]] = {}
    for dropped, titles in header.refusals.items():
        fixes = [fix for fix, after in readings.fixes if dropped not in after.refusals]
        span = header.lines.line_span(dropped.line)
        effect = _Effect(True, titles, f"{doing(titles, 'drop')} this skill", dropped.reason, span, fixes)
        faults.setdefault(dropped.line, []).append(effect)
    for wrong, titles in header.misreadings.items():
        fixes = [
            fix for fix, after in readings.fixes if all(wrong.what != it.what for it in after.misreadings)
        ]
        effect = _Effect(False, titles, f"{doing(titles, 'read')} {wrong.what}", wrong.why, wrong.span, fixes)
        same = (
            line for line in faults if wrong.is_from_body or wrong.span.line <= line <= wrong.span.end_line
        )
        faults.setdefault(next(same, wrong.span.line), []).append(effect)
    return list(faults.values())


def _sentences(effects: list[_Effect]) -> Iterator[str]:
    """A later reason is given only if it points at a line and has not been given."""
    given = {""}
    for at, effect in enumerate(effects):
        is_news = effect.why not in given and (at == 0 or (effect.is_refusal and effect.span.line > 0))
        where = f" in line {effect.span.line + 1}" * (effect.span.line != effects[0].span.line)
        yield f"{effect.what}, because{where} {effect.why}." if is_news else f"{effect.what}."
        given.add(effect.why)
