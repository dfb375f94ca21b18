"""The commands that write code from specs and specs from code, and those that keep their record."""

import os
from dataclasses import replace
from typing import NamedTuple

from cskill.base.errors import UsageError
from cskill.base.text import count
from cskill.codegen import service, spec_service
from cskill.codegen.outcome import Change, GenerationOutcome, outcomes_to_json
from cskill.codegen.request import Confirm, GenerateRequest
from cskill.contract import SPECS_FOLDER
from cskill.ide.overview import base_folder
from cskill.llm.configuration import configured_model
from cskill.llm.model import Model
from cskill.lsp.commands.call import CommandCall, Json
from cskill.lsp.commands.lent_model import lent_model
from cskill.lsp.commands.replacing import give_up_unsaved, question_after, with_consent
from cskill.skills.model import Skill


class _Work(NamedTuple):
    skill: Skill
    runtime: str | None
    writes_specs: bool


async def generate(call: CommandCall) -> Json:
    return await _begin(call, _Work(call.skill, call.runtime, writes_specs=False))


async def write_specs(call: CommandCall) -> Json:
    if call.session.unsaved(os.path.realpath(call.skill.path("src"))):
        raise UsageError(
            f"Save the code of `{call.skill.name}` first: specs are written from what is on disk."
        )
    return await _begin(call, _Work(call.skill, call.runtime, writes_specs=True))


async def apply_preview(call: CommandCall) -> Json:
    return await _apply(call, _previewed(call), call.required("preview", str))


async def reject_preview(call: CommandCall) -> Json:
    skill = _previewed(call).skill
    call.withdraw_question(skill.folder)
    service.discard_preview(skill, user=call.session.settings.user)
    return {"ok": True}


async def undo(call: CommandCall) -> Json:
    async def attempt(confirm: Confirm) -> GenerationOutcome:
        return await service.undo_generation(
            call.skill,
            user=call.session.settings.user,
            force=call.flag("force"),
            unsaved=call.session.unsaved(),
            confirm=confirm,
        )

    outcome = await with_consent(call, attempt)
    return {**await _finish(call, outcome), "restored": outcome.restored, "error": outcome.error}


async def accept(call: CommandCall) -> Json:
    if call.session.unsaved(os.path.realpath(call.skill.folder)):
        raise UsageError(f"Save the files of `{call.skill.name}` first: cskill records what is on disk.")
    user = call.session.settings.user
    return await _finish(
        call, await service.accept_code(call.skill, user=user, targets=call.strings("targets"))
    )


async def correct_times(call: CommandCall) -> Json:
    return await _finish(call, service.correct_times(call.skill))


async def _begin(call: CommandCall, work: _Work) -> Json:
    call.withdraw_question(work.skill.folder)
    request = replace(
        _request(call, work),
        dry_run=call.flag("dryRun"),
        targets=call.strings("targets"),
        run_examples=not call.is_off("runExamples"),
    )
    model = lent_model(call.session, work.skill) or configured_model(
        call.session.settings.user, work.skill.folder
    )
    outcome = await _perform(call, work, request, model)
    if not work.writes_specs:
        outcome.notes += call.unsaved_notes(work.skill.path(SPECS_FOLDER))
    if outcome.preview is None:
        return await _finish(call, outcome)
    call.memory.recent.keep(outcome.preview, work)
    if call.is_background:
        return await _review(call, work, outcome)
    uris = await call.uris([change.path for change in _changes(outcome)])
    files = [
        {"uri": uri, "path": change.target, "before": change.before, "after": change.after}
        for uri, change in zip(uris, _changes(outcome), strict=True)
    ]
    return {**await _finish(call, outcome), "preview": {"id": outcome.preview, "files": files}}


def _request(call: CommandCall, work: _Work) -> GenerateRequest:
    return GenerateRequest(
        work.skill,
        force=call.flag("force"),
        runtime=work.runtime,
        unsaved=call.session.unsaved,
        on_progress=lambda progress: call.progress(progress.message),
    )


async def _perform(
    call: CommandCall, work: _Work, request: GenerateRequest, model: Model | None
) -> GenerationOutcome:
    perform = spec_service.write_specs if work.writes_specs else service.generate_skill
    user = call.session.settings.user
    if request.dry_run:
        outcome = await perform(request, user=user, model=model)
        # With an error, these would be taken for its cause.
        outcome.protected = outcome.protected if outcome.ok else []
        return outcome
    return await with_consent(
        call, lambda confirm: perform(replace(request, confirm=confirm), user=user, model=model)
    )


def _previewed(call: CommandCall) -> _Work:
    """A preview lies on disk, so a client that remembers its skill can use it after a restart."""
    if call.optional("skill", str) is not None:
        return _Work(call.skill, call.runtime, call.flag("specs"))
    if work := call.memory.recent.find(_Work, call.required("preview", str)):
        return work
    raise UsageError("This preview is no longer known. Generate again.")


async def _apply(call: CommandCall, work: _Work, preview: str) -> Json:
    """A dry run with `force` chose what to generate; replacing edits still takes this call's consent."""
    outcome = await _perform(call, work, replace(_request(call, work), preview=preview), None)
    return await _finish(call, outcome)


async def _review(call: CommandCall, work: _Work, outcome: GenerationOutcome) -> Json:
    """A dry run for a client with no diff view of its own."""
    skill, doing = work.skill, "writing the specs of" if work.writes_specs else "generating"
    diff = "".join(change.diff(change.target) for change in _changes(outcome))
    await call.report(f"{skill.name}.diff", f"What {doing} {skill.name} would change", diff, ok=True)
    question = " ".join([*_evidence(outcome), *outcome.notes, f"Apply the changes to {skill.name}?"])
    answer = await call.confirm(skill.folder, question, "Apply", "Discard")
    if answer and outcome.preview:
        return await _apply(call, work, outcome.preview)
    if answer is False:
        service.discard_preview(skill, user=call.session.settings.user)
    return {"ok": True}


async def _finish(call: CommandCall, outcome: GenerationOutcome) -> Json:
    skill = outcome.skill
    call.session.report_changes([skill.folder])
    given_up = await give_up_unsaved(call, outcome)
    if outcome.error:
        details = "\n".join([outcome.error, *outcome.notes])
        await call.report(f"{skill.name}.txt", f"{skill.name} was left as it is", details, ok=False)
    else:
        await call.tell(
            " ".join([f"{skill.name}:", _achievement(outcome), *_evidence(outcome), *outcome.notes])
        )
    reply = outcomes_to_json([outcome], base_folder(skill, call.session.roots))
    return {**reply, "question": question_after(outcome), "givenUp": given_up, "evidence": _evidence(outcome)}


def _changes(outcome: GenerationOutcome) -> list[Change]:
    """Where a spec proves right as it is, only the record changes."""
    return outcome.changes or [*filter(None, [outcome.record_change])]


def _evidence(outcome: GenerationOutcome) -> list[str]:
    return (outcome.evidence or "").splitlines()


def _achievement(outcome: GenerationOutcome) -> str:
    if outcome.written:
        tokens = outcome.cost.input_tokens + outcome.cost.output_tokens
        cost = f" ({count(outcome.cost.calls, 'model call')}, {tokens} tokens)" * bool(outcome.cost.calls)
        return f"{'wrote' if outcome.writes_specs else 'generated'} {', '.join(outcome.written)}{cost}."
    if outcome.accepted:
        return f"recorded {', '.join(outcome.accepted)} as up to date."
    if outcome.restored:
        return f"restored {', '.join(outcome.restored)}."
    return "not tracked." if outcome.untracked else "up to date."
