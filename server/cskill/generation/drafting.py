"""Asks for each module, and for repairs, until the whole skill is verified or the attempts run out."""

import asyncio

from cskill.generation.briefing import make_brief
from cskill.generation.outcome import GenerationError, Outcome, Progress, Stage
from cskill.generation.plan import Step
from cskill.generation.prompt import Rejection, build_prompt
from cskill.generation.reply import CUT_OFF, Unusable, extract_code
from cskill.generation.request import GenerateRequest
from cskill.generation.verification import Fault, Verifier
from cskill.models.model import Model
from cskill.text import line_ending

_CALLS_AT_ONCE = 4
_MAX_REPORTED = 5
_FRESH_START_TEMPERATURE = 1.0
"""The default of hosted models, and the only value that some of them accept."""


class Drafter:
    def __init__(
        self, request: GenerateRequest, plan: list[Step], model: Model, verifier: Verifier, outcome: Outcome
    ) -> None:
        self._request = request
        self._steps = {step.target: step for step in plan}
        self._model = model
        self._verifier = verifier
        self._cost = outcome.cost
        self._attempts = outcome.attempts
        self._attempts.update(dict.fromkeys(self._steps, 0))
        self._code: dict[str, str] = {}
        """By target, the latest text that passed its own check."""
        self._shown: set[tuple[str, str]] = set()
        self._turn = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def draft(self) -> dict[str, str]:
        """Verified code for every step, by target."""
        await self._first_drafts()
        while faults := await self._verifier.verify_skill(self._code):
            await self._repair(faults)
        return {target: self._code[target] for target in self._steps}

    async def _first_drafts(self) -> None:
        tasks: dict[str, asyncio.Task[None]] = {}

        async def draft_after_needs(step: Step) -> None:
            for needed in step.needs:
                if task := tasks.get(needed.spec.target):
                    await task
            if rejection := await self._draft_module(step, None):
                raise _gave_up(f"{step.target} failed {_times(self._request.attempts)}", rejection.failures)

        try:
            async with asyncio.TaskGroup() as group:
                for target, step in self._steps.items():
                    tasks[target] = group.create_task(draft_after_needs(step))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _repair(self, faults: list[Fault]) -> None:
        """Has one module written again. The skill is verified after each, so sound ones are left alone."""
        while True:
            mendable = [
                [target for target in fault.suspects if self._attempts[target] < self._request.attempts]
                for fault in faults
            ]
            if not all(mendable):
                hopeless = faults[mendable.index([])]
                tried = max((self._attempts[target] for target in hopeless.suspects), default=0)
                summary = f"The code failed {_times(tried)}" if tried else "The skill has a fault elsewhere"
                raise _gave_up(summary, [fault.message for fault in faults])
            target = min(mendable[0], key=self._attempts.__getitem__)
            failures = [fault.message for fault in faults if target in fault.suspects]
            self._report("rejected", target, failures[0])
            rejection = Rejection(self._code[target], failures, is_certain=faults[0].suspects == [target])
            if not await self._draft_module(self._steps[target], rejection):
                return

    async def _draft_module(self, step: Step, rejection: Rejection | None) -> Rejection | None:
        """Asks until a reply passes the module's own check. Returns the last rejection if none does."""
        while self._attempts[step.target] < self._request.attempts:
            code = await self._ask(step, rejection)
            if isinstance(code, Unusable):
                rejection = Rejection(None, [code.reason])
            else:
                self._report("checking", step.target)
                failures = await self._verifier.verify_module(step.target, {**self._code, step.target: code})
                if not failures:
                    self._code[step.target] = code
                    return None
                rejection = Rejection(code, failures)
            self._report("rejected", step.target, rejection.failures[0])
        return rejection

    async def _ask(self, step: Step, rejection: Rejection | None) -> str | Unusable:
        brief = await self._verifier.inspect(
            self._code, lambda checker: make_brief(checker, self._request, step)
        )
        temperature = None
        if rejection and rejection.code is not None:
            # A model that has handed back the code that it was shown needs a clean sheet, and more daring.
            shown = (step.target, rejection.code)
            if shown in self._shown and rejection.is_certain:
                rejection, temperature = rejection._replace(code=None), _FRESH_START_TEMPERATURE
            self._shown.add(shown)
        async with self._turn:
            self._attempts[step.target] += 1
            self._cost.calls += 1
            self._report("asking", step.target)
            reply = await self._model.complete(
                build_prompt(brief, rejection), tier="code", temperature=temperature
            )
        self._cost.input_tokens += reply.input_tokens
        self._cost.output_tokens += reply.output_tokens
        code = CUT_OFF if reply.cut_off else await asyncio.to_thread(extract_code, reply.text, step.target)
        if isinstance(code, str) and step.existing and line_ending(step.existing.decode("latin-1")) == "\r\n":
            return code.replace("\n", "\r\n")
        return code

    def _report(self, stage: Stage, target: str, reason: str = "") -> None:
        attempt, limit = self._attempts[target], self._request.attempts
        self._request.on_progress(Progress(stage, target, attempt, limit, reason.partition("\n")[0]))


def _times(attempts: int) -> str:
    return "its one attempt" if attempts == 1 else f"after {attempts} attempts"


def _gave_up(summary: str, failures: list[str]) -> GenerationError:
    more = [f"… and {len(failures) - _MAX_REPORTED} more."] if len(failures) > _MAX_REPORTED else []
    return GenerationError(
        "\n".join([f"{summary}, so nothing was written.", *failures[:_MAX_REPORTED], *more])
    )
