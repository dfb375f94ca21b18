"""Asks for each spec, and for repairs, until code that is generated from the specs passes the examples."""

from collections.abc import Sequence

from cskill.base.tasks import side_by_side
from cskill.codegen.asking import Asker
from cskill.codegen.code.plan import Step, make_plan
from cskill.codegen.code.writer import CodeWriter, GaveUp, in_attempts
from cskill.codegen.outcome import GenerationError, GenerationOutcome, Progress, Stage, Verified
from cskill.codegen.reply import Unusable
from cskill.codegen.request import GenerateRequest
from cskill.codegen.specs.plan import SpecStep
from cskill.codegen.specs.prompt import SpecBrief, SpecRejection, build_spec_prompt, extract_spec, share_kept
from cskill.codegen.specs.proof import ProofVerifier, files_used
from cskill.codegen.verification import Verifier
from cskill.files.snapshot import Snapshot
from cskill.llm.model import Model
from cskill.secrets.masks import Masks
from cskill.settings.user import UserSettings
from cskill.skills.freshness import find_modules

_SHORT_SPEC = 8
"""Lines. An edit of the code can rightly change most of a shorter spec."""


class SpecWriter:
    def __init__(
        self,
        request: GenerateRequest,
        briefs: dict[SpecStep, SpecBrief],
        user: UserSettings,
        model: Model,
        masks: Masks,
        outcome: GenerationOutcome,
    ) -> None:
        self._request = request
        self._briefs = briefs
        self._user = user
        self._model = model
        self._outcome = outcome
        self._asker = Asker(model, masks, outcome, request.on_progress)
        self._attempts = outcome.attempts = {step.label: 0 for step in briefs}
        self._specs: dict[SpecStep, str] = {}
        self._usable: set[str] = set()
        self.rejected: dict[str, str] = {}
        """The last specs that failed, and the code that was generated from them."""

    async def write(self, known: dict[SpecStep, str]) -> tuple[dict[SpecStep, str], Verified]:
        """The model is not asked for the `known` specs, unless they fail."""
        self._specs = dict(known)
        verified = await self._test_present_code()
        await side_by_side(self._ask(step, None) for step in self._briefs if step not in known)
        while verified.examples and (failed := await self._prove()):
            await self._ask(*failed)
        return self._specs, verified

    async def _test_present_code(self) -> Verified:
        """A true spec of code that fails its examples could never be proved."""
        if not self._request.run_examples:
            return Verified(None)
        steps = [Step(step.module, [], [], b"", step.code) for step in self._briefs]
        with Verifier(self._request, steps, self._user, self._model) as verifier:
            await verifier.require_runnable_examples()
            if faults := await verifier.run_examples({}):
                skip = self._user.wording.clause("skip examples")
                lead = f"The code fails its own examples, so no spec could be proved. Fix that, or {skip}."
                raise GenerationError("\n".join([lead, *(fault.message for fault in faults)]))
            report, skill = verifier.report, self._request.skill
            assert report is not None
            self._usable = await verifier.inspect(
                {}, lambda checker: files_used(checker, skill, steps, report)
            )
        return verifier.verified

    async def _ask(
        self, step: SpecStep, rejection: SpecRejection | None, details: Sequence[str] = ()
    ) -> None:
        """The `details` of the rejection are for the user alone."""
        brief, limit = self._briefs[step], self._request.attempts
        while self._attempts[step.label] < limit:
            self._attempts[step.label] += 1
            reply = await self._asker.ask(build_spec_prompt(brief, rejection), self._progress("asking", step))
            spec = reply if isinstance(reply, Unusable) else extract_spec(reply, brief)
            spec = self._asker.unless_masked(spec)
            if isinstance(spec, Unusable):
                self.rejected |= {step.label: reply} if isinstance(reply, str) else {}
                rejection = SpecRejection(None, [spec.reason, *(rejection.failures if rejection else ())])
            elif self._attempts[step.label] == 1 < limit and _rewrites_too_much(spec, brief):
                rejection = SpecRejection(None, ["Most of the author's lines were changed. Change fewer."])
            else:
                self._specs[step] = spec
                return
            self._request.on_progress(self._progress("rejected", step, rejection.failures[0]))
        assert rejection is not None
        failures = list(dict.fromkeys([*rejection.failures, *details]))
        raise GaveUp(f"{step.label} failed {in_attempts(limit)}", failures)

    async def _prove(self) -> tuple[SpecStep, SpecRejection, list[str]] | None:
        """Gives the spec to repair. The code gets one attempt, as a repair would tell more than the spec."""
        request, skill = self._request._replace(attempts=1), self._request.skill
        texts = {step.module.spec.path: spec for step, spec in self._specs.items()}
        snapshot = Snapshot(texts)
        modules = [module for module in find_modules(snapshot, skill) if module.spec.path in texts]
        plan = [step._replace(existing=None) for step in make_plan(snapshot, skill, modules)]
        with ProofVerifier(request, plan, self._user, self._model, texts, self._usable) as verifier:
            writer = CodeWriter(request, plan, self._asker, verifier, self._outcome, verifier.brief)
            try:
                await writer.write()
            except GaveUp as failure:
                self.rejected = {step.label: spec for step, spec in self._specs.items()} | writer.rejected
                by_target = {step.target: step for step in self._briefs}
                suspects = [by_target[target] for target in writer.suspects]
                if not suspects:
                    raise GaveUp(
                        "The proof could not be made", verifier.details or failure.failures
                    ) from None
                step = min(suspects, key=lambda suspect: self._attempts[suspect.label])
                self._request.on_progress(self._progress("rejected", step, failure.failures[0]))
                code = writer.rejected.get(step.target)
                told = list(dict.fromkeys(failure.failures))
                return step, SpecRejection(self._specs[step], told, code), verifier.details
        return None

    def _progress(self, stage: Stage, step: SpecStep, reason: str = "") -> Progress:
        attempt = self._attempts[step.label]
        return Progress(stage, step.label, attempt, self._request.attempts, reason.partition("\n")[0])


def _rewrites_too_much(spec: str, brief: SpecBrief) -> bool:
    existing = brief.existing or ""
    return existing.count("\n") >= _SHORT_SPEC and share_kept(spec, existing) < 0.5
