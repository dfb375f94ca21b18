"""Verifies candidate code as if it were in place: by the rules of `cskill check`, then by the examples."""

import asyncio
import json
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self, TypeVar

from cskill import contract
from cskill.base import paths
from cskill.base.diagnostics import Diagnostic
from cskill.base.strict_json import parse_json
from cskill.base.text import decode
from cskill.check.checker import Checker
from cskill.codegen.code.plan import Step
from cskill.codegen.languages import is_data
from cskill.codegen.outcome import GenerationError, Progress, Verified
from cskill.codegen.reach import Measured, verified_by_runs
from cskill.codegen.request import GenerateRequest
from cskill.execution.outcome import RunOutcome
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.settings.user import UserSettings
from cskill.skills.examples import read_examples
from cskill.testing.results import ExampleResult, SkillResults
from cskill.testing.suite import Suite, SuiteOptions

T = TypeVar("T")
Code = Mapping[str, str]
"""Candidate text by target."""

# These speak of the code on disk, which the candidates are about to replace.
_FRESHNESS_RULES = ("stale-code", "edited-code", "will-be-overwritten")
_ERRORS_OF_ONE_FILE = ("ReferenceError", "NameError")
_LINK_RULES = ("unresolved-import", "missing-export")
_UNCHECKED_RULE = "limit-exceeded"
_RULES_THAT_STOP_EVERY_RUN = ("missing-entry", "missing-input-format")


class CandidateFault(NamedTuple):
    message: str
    suspects: list[str]
    """The targets whose repair may fix it, likeliest first. Empty if no model can."""


class Verifier:
    """Checks on a thread of its own, so that the event loop stays free."""

    def __init__(
        self,
        request: GenerateRequest,
        plan: list[Step],
        user: UserSettings,
        model: Model | None,
        specs: Mapping[str, str] | None = None,
    ) -> None:
        """`specs` are texts, by path, that are not on disk yet."""
        self._request = request
        self._skill = request.skill
        self._plan = plan
        self._user = user
        self._model = model
        self._snapshot = Snapshot(specs)
        self._checker = Checker(self._snapshot, user, request.runtime)
        self._thread = ThreadPoolExecutor(1, "cskill-verify")
        self._laid: Code = {}
        self._remarks: list[str] = []
        self._real_paths = {step.target: os.path.realpath(step.module.path) for step in plan}
        self.verified = Verified(None)
        self.report: SkillResults | None = None
        """Of the last run of the examples."""
        self.notes: list[str] = []
        """What the last verification found that does not reject the code."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.submit(self._checker.close)
        self._thread.shutdown(wait=False)

    async def inspect(self, code: Code, look: Callable[[Checker], T]) -> T:
        """Calls `look` with a checker that sees this code in place."""

        def lay_and_look() -> T:
            for target in {*code, *self._laid}:
                if code.get(target) != self._laid.get(target):
                    self._snapshot.set_buffer(self._skill.path(target), code.get(target))
            self._laid = code
            return look(self._checker)

        code = dict(code)
        return await asyncio.get_running_loop().run_in_executor(self._thread, lay_and_look)

    async def require_runnable_examples(self) -> None:
        """Spares the model's work where no code could pass."""
        if self._request.run_examples:
            await self.inspect({}, self._require_runnable_examples)

    async def verify_module(self, target: str, code: Code) -> list[str]:
        """The failures that are this module's alone, whatever becomes of the others."""
        return await self.inspect(code, lambda checker: self._module_failures(checker, target, code))

    async def verify_skill(self, code: Code, *, examples: bool = True) -> list[CandidateFault]:
        self._request.on_progress(Progress("checking"))
        found = await self.inspect(code, self._diagnostics)
        faults = [
            CandidateFault(self._describe(one), self._suspects(one)) for one in found if self._rejects(one)
        ]
        remarks = [one for one in found if one.severity in ("error", "warning") and not self._rejects(one)]
        self._remarks = [self._describe(one) for one in remarks]
        self.notes = list(self._remarks)
        if not faults and examples and self._request.run_examples:
            faults = await self.run_examples(code)
            # A warning often names the cause of a failed example.
            hints = [self._describe(one) for one in remarks if self._target_at(one.path)]
            faults[1:1] = [first._replace(message=hint) for first in faults[:1] for hint in hints]
        elif not faults and examples:
            await self._measure(code, None)
        return faults

    async def drop_settled_notes(self, code: Code) -> None:
        """After an edit of the descriptor in the checker's snapshot."""
        now = set(map(self._describe, await self.inspect(code, self._diagnostics)))
        self.notes = [note for note in self.notes if note in now or note not in self._remarks]

    def _require_runnable_examples(self, checker: Checker) -> None:
        found = read_examples(self._snapshot, self._skill)
        obstacles = [
            f"{contract.EXAMPLES}:{problem.span.line + 1}: {problem.message}" for problem in found.problems
        ]
        if found.examples:
            diagnostics = checker.check([self._skill])
            obstacles += [
                self._describe(one) for one in diagnostics if one.rule in _RULES_THAT_STOP_EVERY_RUN
            ]
        if obstacles:
            skip = self._user.wording.clause("skip examples")
            lead = f"The examples cannot run, so no code could be verified. Fix this, or {skip}."
            raise GenerationError("\n".join([lead, *obstacles]))

    def _module_failures(self, checker: Checker, target: str, code: Code) -> list[str]:
        if is_data(target):
            try:
                parse_json(code[target])
            except ValueError as error:
                return [f"{target}: This is not valid JSON: {error}."]
            return []
        # Any import may lead to a module that is yet to be written, so links then wait for the whole skill.
        deferred = _LINK_RULES if any(step.target not in code for step in self._plan) else ()
        failures = [
            self._describe(one)
            for one in checker.check_module(self._skill, self._skill.path(target))
            if self._rejects(one) and self._suspects(one) == [target] and one.rule not in deferred
        ]
        step = next(step for step in self._plan if step.target == target)
        # A wanted name may be a method, so only a module with no exports at all is certainly wrong.
        if not failures and step.wanted_exports and checker.exported_names(step.module.path) == []:
            return [f"{target} exports nothing, but another module needs `{step.wanted_exports[0]}`."]
        return failures

    def _diagnostics(self, checker: Checker) -> list[Diagnostic]:
        found = list(checker.check([self._skill]))
        # The entry may load a module late, or not at all.
        for step in self._plan:
            if not is_data(step.target):
                found += checker.check_module(self._skill, step.module.path)
        gaps = [one.message for one in found if one.rule == "internal-error"] + checker.notes
        if gaps:
            raise GenerationError(
                "\n".join(["The code could not be fully checked, so nothing was written.", *gaps])
            )
        distinct = {self._describe(one): one for one in found if one.rule not in _FRESHNESS_RULES}
        return list(distinct.values())

    def _rejects(self, diagnostic: Diagnostic) -> bool:
        """An error in the descriptor or in the choice of language is no fault of the code."""
        if diagnostic.rule == _UNCHECKED_RULE:
            return self._target_at(diagnostic.path) is not None
        # Such as a dropped import. Where no target is at fault, the examples decide.
        if diagnostic.is_unproved:
            return not diagnostic.is_echo and bool(self._suspects(diagnostic))
        is_in_code = not diagnostic.path.endswith((".md", ".mds", ".toml"))
        return diagnostic.severity == "error" and is_in_code and diagnostic.rule != "python-entry"

    def _suspects(self, diagnostic: Diagnostic) -> list[str]:
        """The file that has the fault and, for a link between two files, the other."""
        suspects = [
            self._target_at(path) for path in (diagnostic.path, *(at.path for at in diagnostic.related))
        ]
        if diagnostic.rule == "missing-export" or not any(suspects):
            suspects += map(self._target_at, diagnostic.involves)
        if diagnostic.rule == "missing-action" and not any(suspects):
            return self._importers_first()
        return _distinct(suspects)

    def _run_suspects(self, result: ExampleResult) -> list[str]:
        error = result.outcome.error
        on_stack = [self._target_at(frame.path) for frame in error.frames] if error else []
        if error and error.phase == "setup" and not any(on_stack):
            return []
        has_model_failed = any(call.error for call in result.outcome.calls if call.kind == "model")
        if result.example.replies is None and has_model_failed:
            return []
        if error and error.name in _ERRORS_OF_ONE_FILE and on_stack:
            return _distinct(on_stack[:1])
        return _distinct([*on_stack, *self._importers_first()])

    async def run_examples(self, code: Code) -> list[CandidateFault]:
        if await self.inspect(code, lambda _: read_examples(self._snapshot, self._skill).examples):
            self._request.on_progress(Progress("testing"))
        candidate = {self._skill.path(target): text for target, text in code.items()}
        options = SuiteOptions(runtime=self._request.runtime, candidate=candidate, measures_coverage=True)
        [report] = await Suite({self._skill: None}, options, self._user, self._model).run()
        self.report = report
        await self._measure(code, [result.outcome for result in report.results])
        live = [result.outcome for result in report.results if result.example.replies is None]
        if calls := sum(call.kind == "model" for outcome in live for call in outcome.calls):
            self.notes.append(f"Model calls made by examples with no `replies`, and not counted: {calls}.")
        return [
            *(CandidateFault(f"{contract.EXAMPLES}: {problem.message}", []) for problem in report.problems),
            *(
                CandidateFault(self._explain(result), self._run_suspects(result))
                for result in report.failures
            ),
        ]

    async def _measure(self, code: Code, outcomes: list[RunOutcome] | None) -> None:
        """A module with no candidate is measured as it is, and as a whole."""
        modules = []
        for step in (step for step in self._plan if not is_data(step.target)):
            present = decode(step.existing or b"")
            text, before = (code[step.target], present) if step.target in code else (present, "")
            modules.append(Measured(step.target, step.module.path, text, before))
        self.verified = await asyncio.to_thread(verified_by_runs, modules, outcomes)

    def _explain(self, result: ExampleResult) -> str:
        assert result.mismatch is not None
        error = result.mismatch.failure
        prompt = json.dumps(result.example.turns[result.outcome.turn - 1].prompt, ensure_ascii=False)
        actual = error.stack(os.path.realpath(self._skill.folder)) if error else result.mismatch.actual
        return (
            f"The example `{result.example.name}` failed. {result.mismatch.message}\n"
            f"  promptText: {prompt}\n  expected: {result.mismatch.expected}\n  actual: {actual}"
        )

    def _importers_first(self) -> list[str]:
        return [step.target for step in reversed(self._plan)]

    def _target_at(self, path: str) -> str | None:
        real = os.path.realpath(path)
        return next((target for target, place in self._real_paths.items() if place == real), None)

    def _describe(self, diagnostic: Diagnostic) -> str:
        place = paths.relative(os.path.realpath(diagnostic.path), os.path.realpath(self._skill.folder))
        return f"{place}:{diagnostic.span.line + 1}: {diagnostic.message} ({diagnostic.rule})"


def _distinct(targets: Iterable[str | None]) -> list[str]:
    return [target for target in dict.fromkeys(targets) if target]
