"""The commands that write code from specs and specs from code, and those that keep their record."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from cskill.base.errors import UsageError
from cskill.base.text import count
from cskill.changes.consent import Consent
from cskill.changes.model import FileChange
from cskill.codegen import generation
from cskill.codegen.outcome import GenerationOutcome, outcomes_to_json
from cskill.codegen.request import GenerateRequest
from cskill.contract import SPECS_FOLDER
from cskill.ide.overview import base_folder
from cskill.llm.configuration import configured_model
from cskill.llm.model import Model
from cskill.lsp.commands.arguments import (
    Arguments,
    Json,
    OfSkill,
    Path,
    RuntimeName,
    skill_at,
)
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.lent_model import lent_model
from cskill.lsp.commands.previews import preview_json
from cskill.lsp.commands.replacing import Replacing, give_up_unsaved, question_after, with_consent
from cskill.operations.undo import removed_among
from cskill.skills.model import Skill


@dataclass(frozen=True, kw_only=True)
class UndoArguments(OfSkill, Replacing):
    pass


@dataclass(frozen=True, kw_only=True)
class AcceptArguments(OfSkill):
    targets: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class GenerateArguments(AcceptArguments, Replacing):
    dry_run: bool = False
    run_examples: bool = True
    runtime: RuntimeName | None = None


@dataclass(frozen=True, kw_only=True)
class PreviewArguments(Replacing):
    preview: str = ""
    skill: Path | None = None
    """A preview lies on disk, so a client that remembers these three can use it after a restart."""
    specs: bool = False
    runtime: RuntimeName | None = None


class _Subject(NamedTuple):
    skill: Skill
    runtime: str | None
    writes_specs: bool


async def generate(call: CommandCall, arguments: GenerateArguments) -> Json:
    return await _begin(call, arguments, writes_specs=False)


async def write_specs(call: CommandCall, arguments: GenerateArguments) -> Json:
    if call.session.unsaved(os.path.realpath(call.skill.path("src"))):
        raise UsageError(
            f"Save the code of `{call.skill.name}` first: specs are written from what is on disk."
        )
    return await _begin(call, arguments, writes_specs=True)


async def apply_preview(call: CommandCall, arguments: PreviewArguments) -> Json:
    if not arguments.preview:
        raise UsageError("Give the id of the `preview` to apply.")
    return await _apply(call, arguments, _previewed(call, arguments), arguments.preview)


async def reject_preview(call: CommandCall, arguments: PreviewArguments) -> Json:
    skill = _previewed(call, arguments).skill
    call.withdraw_question(skill.folder)
    await generation.discard_preview(skill, user=call.user)
    return {"ok": True}


async def undo(call: CommandCall, arguments: UndoArguments) -> Json:
    async def attempt(consent: Consent) -> GenerationOutcome:
        unsaved = call.session.unsaved()
        return await generation.undo_generation(call.skill, user=call.user, consent=consent, unsaved=unsaved)

    outcome = await with_consent(call, arguments, call.skill.folder, attempt)
    removed = removed_among(outcome.restored, outcome.folder)
    undone = {"restored": outcome.restored, "removed": removed, "error": outcome.error}
    return await _finish(call, arguments, outcome) | undone


async def accept(call: CommandCall, arguments: AcceptArguments) -> Json:
    if call.session.unsaved(os.path.realpath(call.skill.folder)):
        raise UsageError(f"Save the files of `{call.skill.name}` first: cskill records what is on disk.")
    outcome = await generation.accept_code(call.skill, user=call.user, targets=arguments.targets)
    return await _finish(call, arguments, outcome)


async def correct_times(call: CommandCall, arguments: OfSkill) -> Json:
    return await _finish(call, arguments, generation.correct_times(call.skill))


async def _begin(call: CommandCall, arguments: GenerateArguments, *, writes_specs: bool) -> Json:
    skill = call.skill
    call.withdraw_question(skill.folder)
    subject = _Subject(skill, call.runtime(arguments.runtime), writes_specs)
    request = _request(call, subject)._replace(
        dry_run=arguments.dry_run, targets=arguments.targets, run_examples=arguments.run_examples
    )
    model = lent_model(call.session, skill) or configured_model(call.user, skill.folder)
    outcome = await _perform(call, arguments, subject, request, model)
    if not writes_specs:
        outcome.notes += call.unsaved_notes(skill.path(SPECS_FOLDER))
    if outcome.preview is None:
        return await _finish(call, arguments, outcome)
    call.memory.recent.keep(outcome.preview, subject)
    if call.is_background:
        return await _review(call, arguments, subject, outcome)
    preview = await preview_json(call, outcome.preview, _shown(outcome), outcome.folder)
    return {**await _finish(call, arguments, outcome), "preview": preview}


def _request(call: CommandCall, subject: _Subject) -> GenerateRequest:
    return GenerateRequest(
        subject.skill,
        runtime=subject.runtime,
        unsaved=call.session.unsaved,
        on_progress=lambda progress: call.progress(progress.message),
    )


async def _perform(
    call: CommandCall, arguments: Replacing, subject: _Subject, request: GenerateRequest, model: Model | None
) -> GenerationOutcome:
    perform = generation.write_specs if subject.writes_specs else generation.generate_skill

    async def attempt(consent: Consent) -> GenerationOutcome:
        outcome = await perform(request._replace(consent=consent), user=call.user, model=model)
        if request.dry_run and outcome.error:
            outcome.protected = ()  # These would be taken for the error's cause.
        return outcome

    return await with_consent(call, arguments, subject.skill.folder, attempt)


def _previewed(call: CommandCall, arguments: PreviewArguments) -> _Subject:
    if arguments.skill:
        return _Subject(skill_at(arguments.skill), call.runtime(arguments.runtime), arguments.specs)
    if subject := call.memory.recent.find(_Subject, arguments.preview):
        return subject
    raise UsageError("This preview is no longer known. Generate again.")


async def _apply(call: CommandCall, arguments: Replacing, subject: _Subject, preview: str) -> Json:
    """A dry run with `force` chose what to generate; replacing edits still takes this call's consent."""
    request = _request(call, subject)._replace(preview=preview)
    return await _finish(call, arguments, await _perform(call, arguments, subject, request, None))


async def _review(
    call: CommandCall, arguments: Replacing, subject: _Subject, outcome: GenerationOutcome
) -> Json:
    """A dry run for a client with no diff view of its own."""
    skill, doing = subject.skill, "writing the specs of" if subject.writes_specs else "generating"
    diff = "".join(file.diff(skill.folder) for file in _shown(outcome))
    await call.report(f"{skill.name}.diff", f"What {doing} {skill.name} would change", diff, ok=True)
    question = " ".join([*outcome.evidence, *outcome.notes, f"Apply the changes to {skill.name}?"])
    answer = await call.confirm(skill.folder, question, "Apply", "Discard")
    if answer and outcome.preview:
        return await _apply(call, arguments, subject, outcome.preview)
    if answer is False:
        await generation.discard_preview(skill, user=call.user)
    return {"ok": True}


async def _finish(call: CommandCall, arguments: Arguments, outcome: GenerationOutcome) -> Json:
    skill = outcome.skill
    call.session.report_changes([skill.folder])
    replaced = list(map(skill.path, (*outcome.written, *outcome.restored)))
    given_up, notes = await give_up_unsaved(call, arguments, replaced, skill.folder)
    outcome.notes += notes
    if outcome.error:
        details = "\n".join([outcome.error, *outcome.notes])
        await call.report(f"{skill.name}.txt", f"{skill.name} was left as it is", details, ok=False)
    else:
        await call.tell(
            " ".join([f"{skill.name}:", _achievement(outcome), *outcome.evidence, *outcome.notes])
        )
    reply = outcomes_to_json([outcome], base_folder(skill, call.session.roots))
    question = question_after(outcome, skill.folder)
    return reply | {
        "question": question,
        "givenUp": given_up,
        "evidence": outcome.evidence,
        "modelFailed": outcome.is_models_failure,
    }


def _shown(outcome: GenerationOutcome) -> list[FileChange]:
    """Where a spec proves right as it is, only the record changes."""
    return outcome.previewed or [file for file in outcome.changes.files if file.is_bookkeeping]


def _achievement(outcome: GenerationOutcome) -> str:
    if outcome.written:
        tokens = outcome.cost.input_tokens + outcome.cost.output_tokens
        cost = f" ({count(outcome.cost.calls, 'model call')}, {tokens} tokens)" * bool(outcome.cost.calls)
        return f"{'wrote' if outcome.writes_specs else 'generated'} {', '.join(outcome.written)}{cost}."
    if outcome.accepted:
        return f"recorded {', '.join(outcome.accepted)} as up to date."
    if outcome.restored:
        removed = removed_among(outcome.restored, outcome.folder)
        done = {"restored": [it for it in outcome.restored if it not in removed], "removed": removed}
        return " and ".join(f"{verb} {', '.join(files)}" for verb, files in done.items() if files) + "."
    return "not tracked." if outcome.untracked else "up to date."
