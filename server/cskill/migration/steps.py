"""What a migration leaves to the authors, one place at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from cskill.contract.runtime import Runtime


class ManualStep(NamedTuple):
    path: str
    line: int
    """From 0."""
    message: str
    echoes: str = ""
    """For an import that only leads to a fault: that fault's message."""

    @property
    def cause(self) -> str:
        return self.echoes or self.message


def by_cause(steps: Iterable[ManualStep]) -> list[list[ManualStep]]:
    """In the order of their first places. A fault comes before the imports that lead to it."""
    groups: dict[str, list[ManualStep]] = {}
    for step in sorted(set(steps), key=lambda it: (bool(it.echoes), it)):
        groups.setdefault(step.cause, []).append(step)
    return list(groups.values())


def replacement(runtime: Runtime, method: str) -> str:
    """Advice to add to a message, if the runtime has a method in place of this one."""
    other = runtime.profiles[0].replacements.get(method)
    return f" Use `{other}`." if other else ""
