"""One skill's generation, from the plan to the write. The caller holds the skill's lock."""

import asyncio
import codecs
import os

from cskill.errors import UsageError
from cskill.generation import bookkeeping
from cskill.generation.consent import keep_copies, require_consent
from cskill.generation.drafting import Drafter
from cskill.generation.journal import Content, write_together
from cskill.generation.languages import JAVASCRIPT, language_of
from cskill.generation.outcome import Change, GenerationError, Outcome, Progress
from cskill.generation.plan import Step, choose, make_plan, protected_files, spec_label, usable_modules
from cskill.generation.preview import Preview, fingerprint_inputs, load_preview, save_preview
from cskill.generation.request import GenerateRequest
from cskill.generation.store import Store
from cskill.generation.verification import Verifier
from cskill.models.configuration import NO_MODEL_ADVICE
from cskill.models.model import Model
from cskill.settings.node import require_node
from cskill.settings.project import project_settings
from cskill.settings.user import UserSettings
from cskill.skill import contract
from cskill.skill.freshness import Module, fingerprint_of
from cskill.skill.model import find_entry
from cskill.skill.record import FILE_NAME, fingerprint
from cskill.text import decode_as_saved
from cskill.workspace.snapshot import Snapshot


class Job:
    def __init__(
        self,
        request: GenerateRequest,
        user: UserSettings,
        model: Model | None,
        store: Store,
        outcome: Outcome,
    ) -> None:
        self._request = request
        self._user = user
        self._model = model
        self._store = store
        self._outcome = outcome
        self._start = Snapshot()
        """The skill as it was when the work began."""

    async def run(self) -> None:
        request, outcome = self._request, self._outcome
        plan, inputs, preview = await asyncio.to_thread(self._prepare)
        if not plan:
            return
        protected = protected_files(self._start, [step.module for step in plan], request.unsaved())
        if request.dry_run:
            outcome.protected = protected
        elif not request.force:
            await require_consent(protected, request.confirm, outcome)
        code = await self._verified_code(plan, preview)
        outcome.changes = [
            _change(step.module.path, step.target, step.existing, code[step.target]) for step in plan
        ]
        if request.dry_run:
            assert outcome.verified is not None
            preview = Preview(inputs, code, outcome.verified)
            save_preview(self._store, preview)
            outcome.preview = preview.id
            outcome.record_change = self._record_change(plan, code)
        else:
            known_unsaved = {file.target for file in protected if file.reason == "unsaved"}
            copies = keep_copies(self._store, protected, {step.module.path: step.existing for step in plan})
            self._write(plan, code, known_unsaved)
            outcome.notes += copies
        self._add_notes(plan)

    def _prepare(self) -> tuple[list[Step], str, Preview | None]:
        request, snapshot = self._request, self._start
        project_settings(snapshot, request.skill.folder).valid()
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
        if plan and preview is None and self._model is None:
            raise UsageError(NO_MODEL_ADVICE)
        if any(language_of(step.target) is JAVASCRIPT for step in plan):
            require_node(self._user)
        return plan, inputs, preview

    async def _verified_code(self, plan: list[Step], preview: Preview | None) -> dict[str, str]:
        with Verifier(self._request, plan, self._user, self._model) as verifier:
            if preview:
                code = await self._recheck(preview, verifier)
            else:
                assert self._model is not None
                await verifier.require_runnable_examples()
                code = await Drafter(self._request, plan, self._model, verifier, self._outcome).draft()
        self._outcome.verified = verifier.verified
        self._outcome.notes += verifier.notes
        return code

    async def _recheck(self, preview: Preview, verifier: Verifier) -> dict[str, str]:
        """The skill is unchanged, but what it imports may not be. Examples that passed may call the model."""
        verifier.verified = preview.verified
        if faults := await verifier.verify_skill(preview.code, examples=preview.verified.examples is None):
            self._store.discard("preview")
            lead = "The previewed code does not pass, so nothing was written. Generate it again."
            raise GenerationError("\n".join([lead, *(fault.message for fault in faults)]))
        self._outcome.notes.append("This is the code of the last preview; the model was not asked again.")
        return preview.code

    def _record_change(self, plan: list[Step], code: dict[str, str]) -> Change:
        skill = self._request.skill
        old = self._start.read(path := skill.path(FILE_NAME))
        new = bookkeeping.record_after(self._start, skill, _made(plan, code)).decode()
        return _change(path, FILE_NAME, old if isinstance(old, bytes) else None, new)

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
        files: dict[str, Content | None] = {
            places[module.spec.target]: Content(data) for module, (_, data) in made.items()
        }
        files |= bookkeeping.bookkeeping_files(request.skill, made)
        expected = {places[step.target]: step.existing for step in plan}
        write_together(self._store, files, expected=expected, generation=request.began)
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


def _made(plan: list[Step], code: dict[str, str]) -> dict[Module, tuple[bytes, bytes]]:
    """Each module's spec and new code."""
    return {step.module: (step.spec, code[step.target].encode()) for step in plan}


def _change(path: str, target: str, old: bytes | None, new: str) -> Change:
    before = None if old is None else decode_as_saved(old)
    return Change(path, target, before, new, had_bom=(old or b"").startswith(codecs.BOM_UTF8))
