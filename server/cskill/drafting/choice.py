"""Which of the prompts that were tried are worth an example."""

from cskill.drafting.attempts import Attempt, Lines

_MOST_SAMPLES, _USUAL_COUNT, _MOST_EXAMPLES = 5, 6, 12
_WORTH_ANOTHER = 0.03
"""Past the usual count, an example must add this share of the lines that any prompt reached."""


def choose(attempts: list[Attempt], covered: Lines) -> list[Attempt]:
    """In the order in which they were tried, those that succeed first."""
    alone = {it.prompt.text: it.lines for it in attempts if not it.prompt.after}
    # Two turns must show more than each of them does by itself.
    attempts = [
        it
        for it in attempts
        if not it.prompt.after or it.lines.difference(*(alone.get(text, ()) for text in it.prompt.texts))
    ]
    many_lines = max(2, len(covered.union(*(it.lines for it in attempts))) * _WORTH_ANOTHER)
    chosen = [it for it in attempts if it.prompt.sample and it.is_accepted][:_MOST_SAMPLES]
    # A refusal passes every test on its way, and where each stands on one line it reaches them all.
    working = [it for it in attempts if it.is_accepted and it.prompt.is_proper and not it.prompt.after]
    if not chosen and (best := max(working, key=lambda it: len(it.lines - covered), default=None)):
        chosen += [best] if best.lines - covered else []
    covered = covered.union(*(it.lines for it in chosen))
    while len(chosen) < _MOST_EXAMPLES:
        gains = {it: gain for it in attempts if (gain := len(it.lines - covered))}
        if len(chosen) >= _USUAL_COUNT:
            gains = {it: gain for it, gain in gains.items() if gain >= many_lines or _shows_a_choice(it)}
        if not gains:
            break
        # One turn reads better than two.
        best = max(gains, key=lambda it: (gains[it] / len(it.turns), it.is_accepted))
        chosen.append(best)
        covered |= best.lines
    return sorted(chosen, key=lambda it: (not it.is_accepted, attempts.index(it)))


def _shows_a_choice(attempt: Attempt) -> bool:
    field = attempt.prompt.field
    return bool(field and field.values and attempt.is_accepted and not attempt.prompt.after)
