"""Runs a skill's examples as tests."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from cskill import paths
from cskill.errors import UsageError
from cskill.models.model import Model
from cskill.runtime.expectations import Mismatch, find_mismatch
from cskill.runtime.outcome import OnEvent, RunOutcome
from cskill.runtime.request import Engine, RunRequest
from cskill.runtime.runner import run_skill
from cskill.settings.user import UserSettings
from cskill.skill.contract import Runtime
from cskill.skill.examples import Example, Problem, read_examples
from cskill.skill.model import Skill
from cskill.text import did_you_mean
from cskill.workspace.snapshot import Snapshot


class ExampleResult(NamedTuple):
    example: Example
    outcome: RunOutcome
    mismatch: Mismatch | None

    @property
    def ok(self) -> bool:
        return self.mismatch is None

    def explanation(self, cwd: str) -> str:
        """Why it failed, as plain text; empty if it passed."""
        if self.mismatch is None:
            return ""
        message, expected, actual, diff = self.mismatch
        error = self.outcome.error
        detail = diff or f"expected: {expected}\nactual:   {error.stack(cwd) if error else actual}"
        return f"{message}\n{detail}"

    def to_json(self, cwd: str) -> dict[str, Any]:
        return {
            "name": self.example.name,
            "ok": self.ok,
            "line": self.example.span.line + 1,
            "durationMs": self.outcome.duration_ms,
            **(self.mismatch._asdict() if self.mismatch else {}),
            "run": self.outcome.to_json(cwd),
        }


class SkillResults(NamedTuple):
    skill: Skill
    path: str
    """Of the examples file, which need not exist."""
    results: tuple[ExampleResult, ...]
    problems: tuple[Problem, ...]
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


def request_for(skill: Skill, example: Example, **options: Any) -> RunRequest:
    """The run that an example describes. `options` are further fields of the request."""
    described: dict[str, Any] = {
        "prompt": example.prompt,
        "context": example.context,
        "replies": example.replies,
        "attachments": example.attachments,
        "timeout": example.timeout,
    }
    return RunRequest(
        skill, **described | {key: value for key, value in options.items() if value is not None}
    )


def example_named(examples: Sequence[Example], name: str) -> Example:
    for example in examples:
        if example.name == name:
            return example
    hint = did_you_mean(name, [example.name for example in examples])
    raise UsageError(f"There is no example called `{name}`, or it is malformed.{hint}")


async def run_examples(
    skill: Skill,
    *,
    user: UserSettings,
    model: Model | None = None,
    overlay: Mapping[str, str] | None = None,
    names: Collection[str] | None = None,
    runtime: Runtime | None = None,
    engine: Engine | None = None,
    timeout: float | None = None,
    on_result: Callable[[ExampleResult], None] | None = None,
    on_event: OnEvent | None = None,
) -> SkillResults:
    """Each example runs in a process of its own, one after another, as they may share files."""
    found = read_examples(Snapshot(overlay), skill)
    chosen = found.examples if names is None else [example_named(found.examples, name) for name in names]
    results, problems = [], list(found.problems)
    for example in chosen:
        if missing := [path for path in example.attachments if not os.path.isfile(path)]:
            shown = paths.relative(missing[0], skill.folder)
            problems.append(Problem(f"The attachment {shown} is not a file.", example.span))
            continue
        request = request_for(
            skill, example, overlay=overlay, runtime=runtime, engine=engine, timeout=timeout
        )
        outcome = await run_skill(request, user=user, model=model, on_event=on_event)
        results.append(ExampleResult(example, outcome, find_mismatch(example, outcome)))
        if on_result:
            on_result(results[-1])
    return SkillResults(skill, found.path, tuple(results), tuple(problems))
