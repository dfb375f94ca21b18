"""What came of drafting one skill."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cskill.drafting.attempts import Attempt, Lines
from cskill.skills.model import Skill


class BrokenPromise(NamedTuple):
    prompt: str
    message: str
    path: str
    line: int
    """Where the promise is made. It counts from 0."""


@dataclass
class NewExample:
    attempt: Attempt
    table: dict[str, Any]
    """As it is written."""
    passes: int = 0


@dataclass
class SkillDraft:
    skill: Skill
    path: str
    """Of its examples."""
    examples: list[NewExample] = field(default_factory=list)
    findings: list[BrokenPromise] = field(default_factory=list)
    own_lines: Lines = frozenset()
    """Those of its own code that can run."""
    earlier_lines: Lines = frozenset()
    """Those that the examples reach which it already had."""
    runs: int = 0
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    """Why it could not be drafted at all."""

    @property
    def names(self) -> list[str]:
        return [it.table["name"] for it in self.examples]

    @property
    def covered(self) -> int:
        return len(self.own_lines & self.earlier_lines.union(*(it.attempt.lines for it in self.examples)))
