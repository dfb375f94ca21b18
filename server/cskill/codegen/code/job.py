"""Generates a skill's code from its specs."""

import os
from collections.abc import Collection, Mapping

from cskill import contract
from cskill.base import paths
from cskill.base.text import fingerprint, plain_text
from cskill.changes.consent import Protected
from cskill.changes.model import FileChange
from cskill.changes.previews import Preview
from cskill.codegen.asking import Asker
from cskill.codegen.bookkeeping import bookkeeping_files
from cskill.codegen.code.brief import make_brief
from cskill.codegen.code.drafts import KeptDrafts
from cskill.codegen.code.input_format import DescriptorEdit, edit_descriptor, fields_read
from cskill.codegen.code.plan import choose, make_plan, protected_files, spec_label, usable_modules
from cskill.codegen.code.writer import CodeWriter
from cskill.codegen.job import Job, verified_by
from cskill.codegen.languages import is_data
from cskill.codegen.outcome import GenerationError, Verified
from cskill.codegen.verification import Verifier
from cskill.files.atomic_file import read_data
from cskill.files.snapshot import Snapshot
from cskill.languages.known import language_of
from cskill.llm.model import Model, ModelError
from cskill.settings.node import require_node
from cskill.skills.freshness import fingerprint_of
from cskill.skills.library import choose_runtime, find_entry


class CodeJob(Job):
    command = "generate"
    _descriptor: DescriptorEdit | None = None

    def _plan(self, targets: Collection[str]) -> Collection[str]:
        request, snapshot = self._request, self._start
        modules = usable_modules(snapshot, request.skill)
        self._outcome.stale = [module.spec.target for module in modules if module.is_stale]
        chosen = choose(modules, force=request.consent.force, targets=targets)
        self._steps = make_plan(snapshot, request.skill, chosen)
        entries = choose_runtime(snapshot, request.skill, request.runtime).runtime.entries
        if chosen and entries != contract.ENTRIES:
            raise GenerationError(
                f"The installed library loads {entries[0]}, but cskill generates code in src/ only. "
                "Upgrade the library."
            )
        return [step.target for step in self._steps]

    def _protected(self) -> list[Protected]:
        return protected_files(self._start, [step.module for step in self._steps], self._request.unsaved())

    async def _verified_texts(self, preview: Preview | None) -> tuple[dict[str, str], Verified]:
        source, skill = preview or self._needed_model(), self._request.skill
        if any(not is_data(it.target) and language_of(it.target).is_loaded_by_library for it in self._steps):
            require_node(self._user)
        with Verifier(self._request, self._steps, self._user, self._model) as verifier:
            read_before = await verifier.inspect({}, lambda it: fields_read(it, skill))
            if isinstance(source, Preview):
                code = await self._recheck(source, verifier)
            else:
                code = await self._ask(source, verifier)
            specs = "\n".join(plain_text(step.spec) for step in self._steps)
            self._descriptor = await verifier.inspect(
                code, lambda it: edit_descriptor(it, skill, specs, read_before)
            )
            if self._descriptor:
                await verifier.drop_settled_notes(code)
        self._outcome.notes += verifier.notes
        return code, verifier.verified

    async def _ask(self, model: Model, verifier: Verifier) -> dict[str, str]:
        request, outcome, kept = self._request, self._outcome, KeptDrafts(self._state)
        await verifier.require_runnable_examples()
        asker = Asker(model, await self._masks(), outcome, request.on_progress)
        writer = CodeWriter(request, self._steps, asker, verifier, outcome, make_brief, kept)
        outcome.attempts = writer.attempts
        try:
            return await writer.write()
        except (GenerationError, ModelError):
            self._keep_rejected(writer.rejected)
            raise
        finally:
            kept.save()

    async def _recheck(self, preview: Preview, verifier: Verifier) -> dict[str, str]:
        """The skill is unchanged, but what it imports may not be. Examples that passed may call the model."""
        verifier.verified = verified_by(preview)
        if faults := await verifier.verify_skill(preview.texts, examples=verifier.verified.examples is None):
            self._previews.discard(self.command)
            lead = "The previewed code does not pass, so nothing was written. Generate it again."
            raise GenerationError("\n".join([lead, *(fault.message for fault in faults)]))
        if not self._request.preview:
            self._outcome.note("This is the code of the last preview; the model was not asked again.")
        return preview.texts

    def _files(self, texts: Mapping[str, str]) -> list[FileChange]:
        code = [
            FileChange(self._start.real(step.module.path), step.existing, texts[step.target].encode())
            for step in self._steps
        ]
        made = {step.module: (step.spec, texts[step.target].encode()) for step in self._steps}
        return [*code, *self._descriptor_files(), *bookkeeping_files(self._request.skill, made, "generated")]

    def _descriptor_files(self) -> list[FileChange]:
        """The code was paid for, so it is written even if the descriptor cannot be."""
        if self._descriptor is None:
            return []
        (file, summary), name = self._descriptor, self._request.skill.descriptor_name
        if file.path in self._request.unsaved() or read_data(file.path) != file.before:
            self._outcome.note(f"Input Format still lacks {summary}, as {name} is being edited.")
        elif not (paths.is_within(file.path, self._folder) and os.access(file.path, os.W_OK)):
            self._outcome.note(f"Input Format still lacks {summary}, as {name} is read-only or a link.")
        else:
            self._outcome.note(
                f"The code takes {summary}, so the change puts that in Input Format. Check the wording."
            )
            return [file]
        return []

    def _conclude(self) -> None:
        outcome = self._outcome
        if not self._request.dry_run:
            is_edited = self._descriptor and self._descriptor.file in outcome.changes.files
            descriptor = [outcome.skill.descriptor_name] if is_edited else []
            outcome.written = sorted([*descriptor, *(step.target for step in self._steps)])
        now = Snapshot()
        for file in outcome.changes.files:
            now.set_buffer(file.path, file.after)
        entry = find_entry(now, outcome.skill)
        for step in self._steps:
            if fingerprint_of(now, step.module.spec.path) != fingerprint(step.spec):
                outcome.note(
                    f"{spec_label(step.module)} changed while the model was working. Generate again."
                )
            if step.target in contract.ENTRIES and step.target != entry:
                outcome.note(f"{step.target} is not the entry while {entry} exists.")
