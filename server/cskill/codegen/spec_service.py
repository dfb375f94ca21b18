"""Writes specs from the code, as the fronts use it. The code itself is never written."""

import asyncio
import codecs
import os

from cskill.base.errors import UsageError
from cskill.base.text import decode_as_saved, fingerprint, line_ending, plain_text
from cskill.codegen import bookkeeping
from cskill.codegen.consent import keep_copies
from cskill.codegen.journal import write_in_skill
from cskill.codegen.outcome import Change, GenerationError, GenerationOutcome, Progress, Protected, Verified
from cskill.codegen.preview import Preview, fingerprint_inputs, load_preview, save_preview
from cskill.codegen.privacy import Disclosure
from cskill.codegen.request import GenerateRequest
from cskill.codegen.service import note_untracked, recover, reporting
from cskill.codegen.spec_plan import SpecStep, plan_specs, protected_specs
from cskill.codegen.spec_prompt import SpecBrief
from cskill.codegen.specifying import SpecWriter
from cskill.codegen.store import Store
from cskill.codegen.surroundings import BUDGET
from cskill.codegen.work import Work
from cskill.files.writing.atomic_file import Content
from cskill.llm.configuration import no_model_advice
from cskill.llm.model import Model, ModelError
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skills.freshness import SpecModule, find_modules
from cskill.skills.model import start_folder


async def write_specs(
    request: GenerateRequest, *, user: UserSettings, model: Model | None
) -> GenerationOutcome:
    """`request.targets` name modules, such as `src/index.mjs`. Raises `UsageError` if a model is missing."""
    outcome, store = GenerationOutcome(request.skill, writes_specs=True), Store(user, request.skill)
    with reporting(outcome):
        async with store.locked(wait=request.wait):
            recover(store, outcome)
            await _SpecJob(request, user, model, store, outcome).run()
        note_untracked(outcome, user)
    return outcome


class _SpecJob(Work):
    async def run(self) -> None:
        request, outcome = self._request, self._outcome
        briefs, inputs, preview = await asyncio.to_thread(self._prepare)
        if not briefs:
            return
        protected = protected_specs(self._start, list(briefs), request.unsaved())
        await self._ask_before_replacing(protected)
        specs, outcome.verified = await self._specs(briefs, preview)
        saved = {step: _as_saved(specs[step], step.existing) for step in briefs}
        outcome.changes = [
            Change(step.module.spec.path, step.label, step.existing, data.decode())
            for step, data in saved.items()
            if not _is_unchanged(data, step)
        ]
        made = {step.module: (data, step.code) for step, data in saved.items()}
        if request.dry_run:
            preview = Preview(
                inputs, {step.module.spec.target: specs[step] for step in briefs}, outcome.verified
            )
            save_preview(self._store, preview, "spec-preview")
            outcome.preview = preview.id
            outcome.record_change = bookkeeping.record_change(self._start, request.skill, made, accepted=True)
        else:
            self._write(saved, made, protected)

    def _prepare(self) -> tuple[dict[SpecStep, SpecBrief], str, Preview | None]:
        request, snapshot, skill = self._request, self._start, self._request.skill
        settings = project_settings(snapshot, skill.folder).valid(start_folder(skill.folder))
        inputs = fingerprint_inputs(snapshot, skill)
        preview = None if request.dry_run else load_preview(self._store, inputs, "spec-preview")
        if request.preview and (preview is None or preview.id != request.preview):
            raise GenerationError("The skill has changed since this preview was made. Write the specs again.")
        disclosure = Disclosure(snapshot, skill)
        targets = preview.code if preview and request.preview else request.targets
        plan = plan_specs(snapshot, skill, disclosure, force=request.force, targets=targets)
        if preview and set(preview.code) != {step.module.spec.target for step in plan}:
            preview = None
        descriptor = (plan and disclosure.text(skill.descriptor_path)) or ""
        guides = [
            (os.path.basename(it), text) for it in settings.guides if plan and (text := disclosure.text(it))
        ]
        while sum(len(text) for _, text in guides) > BUDGET:
            guides.pop()
        self._outcome.note(
            *(f"The model was not shown {name}, as {why}." for name, why in disclosure.withheld.items())
        )
        self._note_specs_ahead(plan)
        briefs = {
            step: SpecBrief(
                step.module.spec.target,
                plain_text(step.code),
                None if step.existing is None else plain_text(step.existing),
                descriptor,
                guides,
            )
            for step in plan
        }
        return briefs, inputs, preview

    def _note_specs_ahead(self, plan: list[SpecStep]) -> None:
        outcome, planned = self._outcome, {step.module for step in plan}
        modules = find_modules(self._start, self._request.skill)
        outcome.stale = [it.spec.target for it in modules if it.is_stale and it not in planned]
        if outcome.stale:
            generate = self._user.wording.sentence("generate")
            outcome.note(f"The spec is ahead of {', '.join(outcome.stale)}, and was left alone. {generate}.")

    async def _specs(
        self, briefs: dict[SpecStep, SpecBrief], preview: Preview | None
    ) -> tuple[dict[SpecStep, str], Verified]:
        request, outcome = self._request, self._outcome
        known = {step: preview.code[step.module.spec.target] for step in briefs} if preview else {}
        if preview and (request.preview or preview.verified.examples is not None or not request.run_examples):
            if not request.preview:
                outcome.note("These are the specs of the last preview; the model was not asked again.")
            return known, preview.verified
        if self._model is None:
            raise UsageError(no_model_advice(self._user, request.skill.folder))
        specifier = SpecWriter(request, briefs, self._user, self._model, await self._masks(), outcome)
        try:
            return await specifier.specify(known)
        except (GenerationError, ModelError):
            outcome.keep_rejected(self._store.keep_rejected(specifier.rejected))
            raise

    def _write(
        self,
        saved: dict[SpecStep, bytes],
        made: dict[SpecModule, tuple[bytes, bytes]],
        protected: list[Protected],
    ) -> None:
        """Has no `await`, so a cancellation comes before it or after it."""
        request, outcome, start = self._request, self._outcome, self._start
        request.on_progress(Progress("writing"))
        if not os.path.isfile(request.skill.descriptor_path):
            raise GenerationError("The skill was moved or removed meanwhile, so nothing was written.")
        for file in protected_specs(start, list(saved), request.unsaved()):
            if file not in protected:
                raise GenerationError(
                    f"{file.target} changed while cskill was working, so it was not replaced."
                )
        changed = {step: data for step, data in saved.items() if not _is_unchanged(data, step)}
        # The library would replace code that is older than its spec, so the spec takes the code's time.
        files = {
            start.real(step.module.spec.path): Content(data, modified=start.modified(step.module.path))
            for step, data in changed.items()
        }
        files |= bookkeeping.bookkeeping_files(request.skill, made, accepted=True)
        expected = {start.real(step.module.spec.path): step.existing for step in saved}
        expected |= {start.real(step.module.path): step.code for step in saved}
        copies = keep_copies(
            self._store, protected, {step.module.spec.path: step.existing for step in changed}
        )
        write_in_skill(self._store, files, expected=expected, generation=request.began)
        outcome.written = sorted(step.label for step in changed)
        outcome.accepted = sorted(step.module.spec.target for step in saved if step not in changed)
        outcome.notes += copies
        self._store.discard("spec-preview")
        self._store.let_undo_follow()
        bookkeeping.correct_times(request.skill)


def _as_saved(spec: str, existing: bytes | None) -> bytes:
    """With the line ends and the byte order mark of the file that it replaces."""
    if existing is None:
        return spec.encode()
    mark = codecs.BOM_UTF8 if existing.startswith(codecs.BOM_UTF8) else b""
    return mark + spec.replace("\n", line_ending(decode_as_saved(existing))).encode()


def _is_unchanged(data: bytes, step: SpecStep) -> bool:
    return step.existing is not None and fingerprint(data) == fingerprint(step.existing)
