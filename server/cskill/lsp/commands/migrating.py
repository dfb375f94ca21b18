"""The command that brings skills up to a version of the library."""

import asyncio

from cskill.base import paths
from cskill.base.text import Span, count, decode_as_saved
from cskill.ide.model import Place
from cskill.lsp.commands.call import CommandCall, Json
from cskill.operations.check import CheckRequest
from cskill.operations.migrate import MIGRATION_TARGETS, Migration, migrate, preview_id, undo_migration


async def migrate_skills(call: CommandCall) -> Json:
    roots = call.session.roots
    given = next((name for name in ("folder", "skill") if call.optional(name, str)), None)
    path = call.path(given or "folder") if given or not roots else roots[0]
    base = next((root for root in roots if paths.is_within(path, root)), path)
    request = CheckRequest(
        arguments=[path], cwd=base, runtime=call.choice("to", MIGRATION_TARGETS) or MIGRATION_TARGETS[-1]
    )
    if call.flag("undo"):
        done = await asyncio.to_thread(undo_migration, request, call.session.settings.user)
    else:
        done = await _migrate(
            call, request, write=not call.flag("dryRun"), preview=call.optional("preview", str)
        )
    await _report(call, done, base)
    reply = done.to_json(base)
    places = [Place(step.path, Span(step.line, 0, step.line, 0)) for step in done.manual]
    for step, location in zip(reply["manual"], await call.locate(places), strict=True):
        step["location"] = location
    if done.patch is None or not done.files:
        return reply
    if call.is_background and await call.confirm(path, f"Migrate to {request.runtime}?", "Apply", "Discard"):
        await _report(call, await _migrate(call, request, write=True, preview=preview_id(done.files)), base)
    return {**reply, "preview": await _preview(call, done, base)}


async def _migrate(
    call: CommandCall, request: CheckRequest, *, write: bool, preview: str | None
) -> Migration:
    user, unsaved = call.session.settings.user, call.session.unsaved()
    return await asyncio.to_thread(migrate, request, user, write=write, unsaved=unsaved, preview=preview)


async def _report(call: CommandCall, done: Migration, base: str) -> None:
    call.session.report_changes([base])
    details = [f"{paths.relative(it.path, base)}:{it.line + 1}: {it.message}" for it in done.manual]
    headline = f"{count(len(done.changed), 'file')} {'changed' if done.patch is None else 'would change'}"
    await call.report("migration.diff", headline, "\n".join([*details, done.patch or ""]), ok=True)


async def _preview(call: CommandCall, done: Migration, base: str) -> Json:
    sources = await call.uris([file.source for file in done.files])
    targets = await call.uris([file.target for file in done.files])
    files = [
        {
            "uri": target,
            "path": paths.relative(file.target, base),
            "before": decode_as_saved(file.before),
            "after": decode_as_saved(file.after),
            **({"movedFrom": source} if file.source != file.target else {}),
        }
        for file, source, target in zip(done.files, sources, targets, strict=True)
    ]
    return {"id": preview_id(done.files), "files": files}
