"""One fault often shows in many places. It is said once, with the other places and one fix for all."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from cskill.base.diagnostics import Fix, Related
from cskill.base.text import count, first_of
from cskill.languages.loading import Fault

_MOST_NAMES = 5


class Occurrence(NamedTuple):
    fault: Fault
    cause: Hashable
    """Equal for the places that show one fault."""
    name: str = ""
    """What it is about here, where one cause can strike several files."""


def said_once(occurrences: Iterable[Occurrence]) -> Iterator[Fault]:
    groups: dict[Hashable, list[Occurrence]] = {}
    for it in occurrences:
        groups.setdefault((it.fault.rule, it.cause), []).append(it)
    for group in groups.values():
        group.sort(key=lambda it: it.fault.severity == "hint")
        first, *others = (it.fault for it in group)
        names = [f"`{name}`" for name in dict.fromkeys(it.name for it in group) if name][1:]
        more = f" The same goes for {first_of(names, _MOST_NAMES)}." if names else ""
        places = (Related(it.path, it.span, "here too") for it in others)
        yield first._replace(
            message=first.message + more, chain=(*first.chain, *places), fixes=_joined([first, *others])
        )


def _joined(faults: list[Fault]) -> tuple[Fix, ...]:
    fixes = [it.fixes[0] for it in faults if it.fixes]
    if len(fixes) < 2:
        return tuple(fixes)
    edits = tuple(dict.fromkeys(edit for fix in fixes for edit in fix.edits))
    title = f"{fixes[0].title}, and mend {count(len(fixes) - 1, 'more place')}"
    return (Fix(title, all(fix.safe for fix in fixes), edits),)
