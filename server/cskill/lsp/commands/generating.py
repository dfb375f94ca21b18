"""The commands that generate code, and those that keep its record."""

import os
from dataclasses import replace

from cskill.errors import UsageError
from cskill.generation import service
from cskill.generation.outcome import Outcome, Protected, outcomes_to_json
from cskill.generation.request import Confirm, GenerateRequest
from cskill.ide.overview import base_folder
from cskill.lsp.commands.call import Call, Json
from cskill.lsp.commands.lent_model import lent_model
from cskill.models.configuration import configured_model
from cskill.skill.contract import SPECS_FOLDER
from cskill.skill.model import Skill


async def generate(call: Call) -> Json:
    request = replace(
        _request(call, call.skill),
        dry_run=call.flag("dryRun"),
        targets=call.strings("targets"),
        run_examples=call.optional("runExamples", bool) is not False,
    )
    user = call.session.settings.user
    model = lent_model(call.session) or configured_model(user)
    outcome = await service.generate_skill(request, user=user, model=model)
    outcome.notes += call.unsaved_notes(call.skill.path(SPECS_FOLDER))
    if outcome.preview is None:
        return await _finish(call, outcome)
    call.memory.keep(outcome.preview, request)
    if call.is_background:
        return await _review(call, request, outcome)
    changes = outcome.changes
    uris = await call.session.analysis.ask(lambda w: [w.convert.uri(change.path) for change in changes])
    files = [
        {"uri": uri, "path": change.target, "before": change.before, "after": change.after}
        for uri, change in zip(uris, changes, strict=True)
    ]
    return {**await _finish(call, outcome), "preview": {"id": outcome.preview, "files": files}}


async def apply_preview(call: Call) -> Json:
    return await _apply(call, _previewed(call), call.required("preview", str))


async def reject_preview(call: Call) -> Json:
    service.discard_preview(_previewed(call).skill, user=call.session.settings.user)
    return {"ok": True}


async def undo(call: Call) -> Json:
    outcome = await service.undo_generation(
        call.skill,
        user=call.session.settings.user,
        force=call.flag("force"),
        unsaved=call.session.unsaved(),
        confirm=_confirmation(call, call.skill),
    )
    reply = await _finish(call, outcome)
    return {**reply, "restored": outcome.restored, "error": outcome.error}


async def accept(call: Call) -> Json:
    if call.session.unsaved(os.path.realpath(call.skill.folder)):
        raise UsageError(f"Save the files of `{call.skill.name}` first: cskill records what is on disk.")
    user = call.session.settings.user
    return await _finish(
        call, await service.accept_code(call.skill, user=user, targets=call.strings("targets"))
    )


async def correct_times(call: Call) -> Json:
    return await _finish(call, service.mend_times(call.skill))


def _request(call: Call, skill: Skill) -> GenerateRequest:
    return GenerateRequest(
        skill,
        force=call.flag("force"),
        runtime=call.runtime,
        unsaved=call.session.unsaved,
        confirm=_confirmation(call, skill),
        on_progress=lambda progress: call.progress(progress.message),
    )


def _confirmation(call: Call, skill: Skill) -> Confirm:
    async def confirm(files: list[Protected]) -> bool:
        reasons = "; ".join(file.message for file in files)
        question = f"In {skill.name}, {reasons}. Replace {'it' if len(files) == 1 else 'them'}?"
        return await call.session.client.confirm(question, "Replace", is_awaited=not call.is_background)

    return confirm


def _previewed(call: Call) -> GenerateRequest:
    request = call.memory.find(GenerateRequest, call.required("preview", str))
    if request is None:
        raise UsageError("This preview is no longer known. Generate again.")
    return request


async def _apply(call: Call, previewed: GenerateRequest, preview: str) -> Json:
    """A dry run with `force` chose what to generate; replacing edits still takes this call's consent."""
    request = replace(_request(call, previewed.skill), preview=preview, runtime=previewed.runtime)
    return await _finish(
        call, await service.generate_skill(request, user=call.session.settings.user, model=None)
    )


async def _review(call: Call, request: GenerateRequest, outcome: Outcome) -> Json:
    """A dry run for a client with no diff view of its own."""
    name = request.skill.name
    diff = "".join(change.diff(change.target) for change in outcome.changes)
    await call.report(f"{name}.diff", f"What generating {name} would change", diff, ok=True)
    if outcome.preview and await call.session.client.confirm(
        f"Apply the changes to {name}?", "Apply", "Discard"
    ):
        return await _apply(call, request, outcome.preview)
    service.discard_preview(request.skill, user=call.session.settings.user)
    return {"ok": True}


async def _finish(call: Call, outcome: Outcome) -> Json:
    skill = outcome.skill
    call.session.report_changes([skill.folder])
    if outcome.error:
        details = "\n".join([outcome.error, *outcome.notes])
        await call.report(f"{skill.name}.txt", f"{skill.name} was left as it is", details, ok=False)
    else:
        await call.tell(" ".join([f"{skill.name}:", _achievement(outcome), *outcome.notes]))
    return outcomes_to_json([outcome], base_folder(skill, call.session.roots))


def _achievement(outcome: Outcome) -> str:
    if outcome.written:
        examples = outcome.verified.examples if outcome.verified else None
        passed = f" and {examples} example{'s' * (examples != 1)}" if examples else ""
        cost = outcome.cost
        tokens = cost.input_tokens + cost.output_tokens
        return (
            f"generated {', '.join(outcome.written)}, which passed the checks{passed} "
            f"({cost.calls} model call{'s' * (cost.calls != 1)}, {tokens} tokens)."
        )
    if outcome.accepted:
        return f"recorded {', '.join(outcome.accepted)} as up to date."
    return f"restored {', '.join(outcome.restored)}." if outcome.restored else "up to date."
