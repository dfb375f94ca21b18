"""The command that drafts a skill's examples."""

import asyncio
import os
from dataclasses import dataclass
from typing import Annotated

from cskill.base.errors import UsageError
from cskill.base.text import Span
from cskill.changes.previews import preview_of
from cskill.contract.profiles import RUNTIMES
from cskill.drafting.recording import change_for
from cskill.ide.model import Place
from cskill.lsp.commands.arguments import Json, OfSkill, one_of
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.previews import preview_json
from cskill.lsp.commands.run_support import require_saved_examples
from cskill.operations.draft import BUDGET, CAUTION, Draft, draft_examples, shown, write_draft
from cskill.skills.example_keys import keys_for


@dataclass(frozen=True, kw_only=True)
class DraftArguments(OfSkill):
    dry_run: bool = False
    preview: str | None = None
    runtime: Annotated[str, one_of(*RUNTIMES)] | None = None


async def draft(call: CommandCall, arguments: DraftArguments) -> Json:
    require_saved_examples(call, call.skill)
    if arguments.preview:
        done = call.memory.recent.find(Draft, arguments.preview)
        if done is None or done.skills[0].skill != call.skill:
            raise UsageError("This preview is no longer kept. Make another.")
    else:
        call.progress(BUDGET)
        done = await draft_examples([call.skill], call.user, call.runtime(arguments.runtime), call.progress)
    if not arguments.dry_run:
        return await _reply(call, await _write(call, done, arguments.preview))
    reply, changes = await _reply(call, shown(done, call.base)), change_for(done.skills)
    if not done.added:
        return reply
    identifier = preview_of(changes).id
    call.memory.recent.keep(identifier, done)
    question = f"Add these examples to {call.skill.name}?"
    if call.is_background and await call.confirm(call.skill.folder, question, "Apply", "Discard"):
        await _reply(call, await _write(call, done, identifier))
    return reply | {
        "preview": await preview_json(call, identifier, changes.files, os.path.realpath(call.base))
    }


async def _write(call: CommandCall, done: Draft, preview: str | None) -> Draft:
    written = await asyncio.to_thread(
        write_draft, done, call.user, call.base, call.session.unsaved(), preview
    )
    call.session.report_changes([it.path for it in done.skills])
    return written


async def _reply(call: CommandCall, done: Draft) -> Json:
    [skill], reply = done.skills, done.to_json(call.base)
    [listed] = reply["skills"]
    places = [Place(it.path, Span(it.line, 0, it.line, 0)) for it in skill.findings]
    for finding, location in zip(listed["findings"], await call.locate(places), strict=True):
        finding["location"] = location
    [listed["uri"]] = await call.uris([skill.path])
    remarks = [
        *([CAUTION] if done.added else []),
        *skill.notes,
        *done.notes,
        *call.unsaved_notes(call.skill.folder),
    ]
    reply["evidence"] = [done.headline(skill), *remarks]
    key = keys_for(call.skill.traits.is_skill_md).call
    findings = [
        f"{it['path']}:{it['line']}: {it['message']}\n  {key}: {it['prompt']}" for it in listed["findings"]
    ]
    name = f"{call.skill.name}-draft.{'diff' if done.patch else 'txt'}"
    details = "\n".join([*reply["evidence"], *findings, done.patch or ""])
    await call.report(name, call.skill.name, details, ok=done.ok)
    return reply
