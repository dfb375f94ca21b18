"""Which of the prompts that were tried are worth an example."""

from cskill.drafting.attempts import Attempt, Lines

_MOST_SAMPLES, _USUAL_COUNT, MOST_EXAMPLES = 5, 6, 12
_WORTH_ANOTHER = 0.03
"""Past the usual count, an example must add this share of the lines that any prompt reached."""


def choose(attempts: list[Attempt], covered: Lines) -> list[Attempt]:
    """In the order in which they were tried, those that succeed first."""
    reached = len(covered.union(*(it.lines for it in attempts)))
    chosen = [it for it in attempts if it.prompt.sample and it.is_accepted][:_MOST_SAMPLES]
    covered = covered.union(*(it.lines for it in chosen))
    while attempts and len(chosen) < MOST_EXAMPLES:
        least = 1 if len(chosen) < _USUAL_COUNT else max(2, reached * _WORTH_ANOTHER)
        gains = {it: len(it.lines - covered) for it in attempts if len(it.lines - covered) >= least}
        if not gains:
            break
        # One turn reads better than two, and a refusal best with a prompt that was meant for it.
        best = max(
            gains,
            key=lambda it: (gains[it] / len(it.turns), it.is_accepted, it.is_accepted == it.prompt.is_proper),
        )
        chosen.append(best)
        covered |= best.lines
    return sorted(chosen, key=lambda it: (not it.is_accepted, attempts.index(it)))
