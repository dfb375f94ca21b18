"""What became of each example."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cskill.base import paths
from cskill.execution.outcome import RunOutcome
from cskill.execution.trace import trace_text
from cskill.skills.examples import Example, ExampleProblem
from cskill.skills.model import Skill
from cskill.testing.expectations import FileState, Mismatch
from cskill.testing.hiding import Hider
from cskill.testing.used import Used


class TurnResult(NamedTuple):
    expected: Mapping[str, Any]
    """With real paths."""
    outcome: RunOutcome
    files: Mapping[str, FileState]
    mismatch: Mismatch | None


class ExampleResult(NamedTuple):
    example: Example
    outcome: RunOutcome
    """With the result or error of the first turn that failed, or else of the last."""
    mismatch: Mismatch | None
    """With no secrets."""
    turns: tuple[TurnResult, ...] = ()
    """Those that were taken."""
    runs: int = 1
    passes: int = 0
    """Of an example that was repeated, the other fields describe its first failure."""
    kept: str | None = None
    """The start folder in a scratch copy that was kept."""
    used: Used | None = None
    """What it looked at, where that was followed."""
    changed_files: Mapping[str, FileState] = {}
    """By real path, where those were kept."""
    hider: Hider | None = None

    @property
    def shown(self) -> RunOutcome:
        """The outcome with no secrets, for reports. The search for them is slow, so it waits until asked."""
        return self.hider.outcome(self.outcome) if self.hider else self.outcome

    @property
    def ok(self) -> bool:
        return self.mismatch is None

    def explanation(self, cwd: str) -> str:
        """Why it failed, as plain text; empty if it passed."""
        if self.mismatch is None:
            return ""
        message, expected, actual, diff, failure, _ = self.mismatch
        detail = diff or f"expected: {expected}\nactual:   {failure.stack(cwd) if failure else actual}"
        outcome = self.shown
        is_planned = any(call.kind == "planner" for call in outcome.calls)
        trace = f"\ncalls:\n{textwrap.indent(trace_text(outcome.calls), '  ')}" if is_planned else ""
        error = outcome.error
        is_another = error and error != failure and error.message not in message
        ending = f"\nThe run ended with {error.stack(cwd)}" if error and is_another else ""
        return f"{message}\n{detail}{ending}{trace}"

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "name": self.example.name,
            "ok": self.ok,
            "line": self.example.span.line + 1,
            "durationMs": self.outcome.duration_ms,
            **(self._mismatch_json(self.mismatch, cwd) if self.mismatch else {}),
            "runs": self.runs,
            "passes": self.passes,
            "passRate": self.passes / self.runs,
            **({"turn": self.outcome.turn} if self.example.then else {}),
            **({"kept": self.kept} if self.kept else {}),
            "run": self.shown.to_json(cwd),
        }

    @staticmethod
    def _mismatch_json(mismatch: Mismatch, cwd: str) -> dict[str, str]:
        texts = {key: getattr(mismatch, key) for key in ("message", "expected", "actual", "diff")}
        return texts | ({"stack": mismatch.failure.stack(cwd)} if mismatch.failure else {})


class SkillResults(NamedTuple):
    skill: Skill
    path: str
    """Of the examples file, which need not exist."""
    results: tuple[ExampleResult, ...]
    problems: tuple[ExampleProblem, ...]
    """What is wrong with the file. The sound examples were run all the same."""

    @property
    def failures(self) -> list[ExampleResult]:
        return [result for result in self.results if not result.ok]

    @property
    def ok(self) -> bool:
        return not self.failures and not self.problems

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "name": self.skill.name,
            "path": paths.relative(self.skill.folder, cwd),
            "file": paths.relative(self.path, cwd),
            "ok": self.ok,
            "problems": [
                {"message": message, "line": span.line + 1, "column": span.column + 1}
                for message, span in self.problems
            ],
            "examples": [result.to_json(cwd) for result in self.results],
        }


def results_json(skills: Sequence[SkillResults], cwd: str) -> dict[str, Any]:
    """The `test` JSON."""
    failed = sum(len(skill.failures) for skill in skills)
    return {
        "ok": all(skill.ok for skill in skills),
        "passed": sum(len(skill.results) for skill in skills) - failed,
        "failed": failed,
        "skills": [skill.to_json(cwd) for skill in skills],
    }
