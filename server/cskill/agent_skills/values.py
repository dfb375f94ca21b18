"""Whether a parameter refuses a word of a documented command, which may only stand for a value."""

import re
from math import inf

from cskill.agent_skills.shell_lines import Word
from cskill.agent_skills.signature import Parameter
from cskill.base.lazy_pattern import lazy_pattern
from cskill.base.text import first_of

_MOST_LISTED = 8
_STAND_IN = lazy_pattern(
    r"your\w*|my|some|example|placeholder|here|foo|bar|etc|x+|[ijkmnyz]|value|val|name|id|arg|option|choice"
)
_STAND_IN_FOR_A_NUMBER = lazy_pattern(
    r"[a-z]|n+|y+|num|number|no|nr|int|integer|float|count|index|idx|size|amount|total|min|max|start|end"
    r"|seconds|secs|ms|minutes|hours|days|year|port|pid|page|line|row|width|height|lat|lon|lng"
)


def is_placeholder(word: Word, names: list[str], *, for_a_number: bool = False) -> bool:
    """`FORMAT`, `json/csv`, `your-id` and, for `--format`, `format_name` all stand for a value."""
    if word.is_vague or word.text.isupper() or "/" in word.text or not word.text.isascii():
        return True
    own = {part for name in names for part in _parts(name) if len(part) > 1}
    # The letters of `10k` or `1e3` are a part of the number.
    return not re.match(r"-?\d", word.text) and any(
        _STAND_IN.fullmatch(part)
        or (for_a_number and _STAND_IN_FOR_A_NUMBER.fullmatch(part))
        or any(name.startswith(part) or name in part for name in own if len(part) > 2)
        for part in _parts(word.text)
    )


def wanted_instead(parameter: Parameter, word: Word, *, is_strict: bool) -> str | None:
    """What the parameter takes, if it refuses the word. Unless `is_strict`, `1.0` is a whole number."""
    number, choices = parameter.number, parameter.choices
    if is_placeholder(word, [*parameter.names, parameter.label], for_a_number=number is not None):
        return None
    if number is None:
        fold = str.casefold if parameter.ignores_case else str
        return listed(choices) if choices and fold(word.text) not in map(fold, choices) else None
    value, (low, high) = _as_number(word.text, number if is_strict else float), parameter.bounds
    if choices:
        return None if value in (_as_number(it, float) for it in choices) else listed(choices)
    if value is not None and not (value < low or value > high or (number is int and value % 1)):
        return None
    limits = {
        (True, True): f" from {low} to {high}",
        (True, False): f" of at least {low}",
        (False, True): f" of at most {high}",
    }
    return ("a whole number" if number is int else "a number") + limits.get((low > -inf, high < inf), "")


def is_default(parameter: Parameter, words: list[Word]) -> bool:
    default = parameter.default
    number = None if default is None else _as_number(default, float)
    return any(
        it.text == default or (number is not None and _as_number(it.text, float) == number) for it in words
    )


def listed(names: tuple[str, ...]) -> str:
    return first_of([f"`{name}`" for name in names], _MOST_LISTED)


def _as_number(text: str, kind: type[int] | type[float]) -> float | None:
    try:
        return kind(text)
    except ValueError:
        return None


def _parts(text: str) -> list[str]:
    return [part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]
