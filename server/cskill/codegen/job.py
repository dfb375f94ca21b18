"""One skill's generation, from the plan to the write. The caller holds the skill's lock."""

import asyncio
import os

from cskill import contract
from cskill.base.errors import UsageError
from cskill.base.text import fingerprint
from cskill.codegen import bookkeeping
from cskill.codegen.asking import Asker
from cskill.codegen.consent import keep_copies
from cskill.codegen.drafting import Drafter
from cskill.codegen.drafts import KeptDrafts
from cskill.codegen.journal import write_in_skill
from cskill.codegen.languages import is_data
from cskill.codegen.outcome import Change, GenerationError, Progress
from cskill.codegen.plan import Step, choose, make_plan, protected_files, spec_label, usable_modules
from cskill.codegen.preview import Preview, fingerprint_inputs, load_preview, save_preview
from cskill.codegen.verification import Verifier
from cskill.codegen.work import Work
from cskill.files.snapshot import Snapshot
from cskill.files.writing.atomic_file import Content
from cskill.languages.known import language_of
from cskill.llm.configuration import no_model_advice
from cskill.llm.model import Model, ModelError
from cskill.settings.node import require_node
from cskill.settings.project import project_settings
from cskill.skills.freshness import SpecModule, fingerprint_of
from cskill.skills.library import choose_runtime, find_entry
from cskill.skills.model import start_folder


class Job(Work):
    async def run(self) -> None:
        request, outcome = self._request, self._outcome
        plan, inputs, preview = await asyncio.to_thread(self._prepare)
        if not plan:
            return
        protected = protected_files(self._start, [step.module for step in plan], request.unsaved())
        await self._ask_before_replacing(protected)
        code = await self._verified_code(plan, preview)
        outcome.changes = [
            Change(step.module.path, step.target, step.existing, code[step.target]) for step in plan
        ]
        if request.dry_run:
            assert outcome.verified is not None
            preview = Preview(inputs, code, outcome.verified)
            save_preview(self._store, preview)
            outcome.preview = preview.id
            outcome.record_change = bookkeeping.record_change(self._start, request.skill, _made(plan, code))
        else:
            known_unsaved = {file.target for file in protected if file.reason == "unsaved"}
            copies = keep_copies(self._store, protected, {step.module.path: step.existing for step in plan})
            self._write(plan, code, known_unsaved)
            outcome.notes += copies
        self._add_notes(plan)

    def _prepare(self) -> tuple[list[Step], str, Preview | None]:
        request, snapshot = self._request, self._start
        project_settings(snapshot, request.skill.folder).valid(start_folder(request.skill.folder))
        modules = usable_modules(snapshot, request.skill)
        self._outcome.stale = [module.spec.target for module in modules if module.is_stale]
        inputs = fingerprint_inputs(snapshot, request.skill)
        preview = None if request.dry_run else load_preview(self._store, inputs)
        if request.preview and (preview is None or preview.id != request.preview):
            raise GenerationError("The skill has changed since this preview was made. Generate it again.")
        targets = preview.code if preview and request.preview else request.targets
        plan = make_plan(snapshot, request.skill, choose(modules, force=request.force, targets=targets))
        if preview and set(preview.code) != {step.target for step in plan}:
            preview = None
        entries = choose_runtime(snapshot, request.skill, request.runtime).runtime.entries
        if plan and entries != contract.ENTRIES:
            raise GenerationError(
                f"The installed library loads {entries[0]}, but cskill generates code in src/ only. "
                "Upgrade the library."
            )
        if plan and preview is None and self._model is None:
            raise UsageError(no_model_advice(self._user, request.skill.folder))
        if any(not is_data(step.target) and language_of(step.target).is_loaded_by_library for step in plan):
            require_node(self._user)
        return plan, inputs, preview

    async def _verified_code(self, plan: list[Step], preview: Preview | None) -> dict[str, str]:
        with Verifier(self._request, plan, self._user, self._model) as verifier:
            if preview:
                code = await self._recheck(preview, verifier)
            else:
                assert self._model is not None
                await verifier.require_runnable_examples()
                code = await self._draft(plan, self._model, verifier)
        self._outcome.verified = verifier.verified
        self._outcome.notes += verifier.notes
        return code

    async def _draft(self, plan: list[Step], model: Model, verifier: Verifier) -> dict[str, str]:
        request, outcome = self._request, self._outcome
        asker = Asker(model, await self._masks(), outcome, request.on_progress)
        drafter = Drafter(request, plan, asker, verifier, outcome, kept := KeptDrafts(self._store))
        outcome.attempts = drafter.attempts
        try:
            return await drafter.draft()
        except (GenerationError, ModelError):
            outcome.keep_rejected(self._store.keep_rejected(drafter.rejected))
            raise
        finally:
            kept.save()

    async def _recheck(self, preview: Preview, verifier: Verifier) -> dict[str, str]:
        """The skill is unchanged, but what it imports may not be. Examples that passed may call the model."""
        verifier.verified = preview.verified
        if faults := await verifier.verify_skill(preview.code, examples=preview.verified.examples is None):
            self._store.discard("preview")
            lead = "The previewed code does not pass, so nothing was written. Generate it again."
            raise GenerationError("\n".join([lead, *(fault.message for fault in faults)]))
        if not self._request.preview:
            self._outcome.notes.append("This is the code of the last preview; the model was not asked again.")
        return preview.code

    def _write(self, plan: list[Step], code: dict[str, str], known_unsaved: set[str]) -> None:
        """Has no `await`, so a cancellation comes before it or after it."""
        request, outcome = self._request, self._outcome
        request.on_progress(Progress("writing"))
        if not os.path.isfile(request.skill.descriptor_path):
            raise GenerationError("The skill was moved or removed meanwhile, so nothing was written.")
        for file in protected_files(self._start, [step.module for step in plan], request.unsaved()):
            if file.reason == "unsaved" and file.target not in known_unsaved:
                raise GenerationError(
                    f"{file.target} changed while cskill was working, so it was not replaced."
                )
        places = {step.target: self._start.real(step.module.path) for step in plan}
        made = _made(plan, code)
        files = {places[module.spec.target]: Content(data) for module, (_, data) in made.items()}
        files |= bookkeeping.bookkeeping_files(request.skill, made)
        expected = {places[step.target]: step.existing for step in plan}
        write_in_skill(self._store, files, expected=expected, generation=request.began)
        outcome.written = sorted(code)
        self._store.discard("preview")
        self._store.let_undo_follow()
        if not bookkeeping.can_keep_backup(Snapshot(), request.skill):
            outcome.notes.append("specs/.backup/ was not updated, as a symlink would carry it elsewhere.")

    def _add_notes(self, plan: list[Step]) -> None:
        skill, notes = self._request.skill, self._outcome.notes
        now = Snapshot({change.path: change.after for change in self._outcome.changes})
        entry = find_entry(now, skill)
        for step in plan:
            if fingerprint_of(now, step.module.spec.path) != fingerprint(step.spec):
                notes.append(
                    f"{spec_label(step.module)} changed while the model was working. Generate again."
                )
            if step.target in contract.ENTRIES and step.target != entry:
                notes.append(f"{step.target} is not the entry while {entry} exists.")


def _made(plan: list[Step], code: dict[str, str]) -> dict[SpecModule, tuple[bytes, bytes]]:
    """Each module's spec and new code."""
    return {step.module: (step.spec, code[step.target].encode()) for step in plan}
