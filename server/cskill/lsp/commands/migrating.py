"""The command that brings skills up to a version of the library."""

import asyncio
import os
from dataclasses import dataclass
from typing import Annotated

from cskill.base import paths
from cskill.base.text import Span, count
from cskill.changes.previews import preview_of
from cskill.ide.model import Place
from cskill.lsp.commands.arguments import (
    Json,
    OfFolder,
    one_of,
)
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.previews import preview_json
from cskill.operations.check import CheckRequest
from cskill.operations.migrate import MIGRATION_TARGETS, MigrateOptions, Migration, migrate, undo_migration
from cskill.operations.undo import removed_among


@dataclass(frozen=True, kw_only=True)
class MigrateArguments(OfFolder):
    to: Annotated[str, one_of(*MIGRATION_TARGETS)] = MIGRATION_TARGETS[-1]
    dry_run: bool = False
    preview: str | None = None
    undo: bool = False
    run_examples: bool = True


async def migrate_skills(call: CommandCall, arguments: MigrateArguments) -> Json:
    base = call.root_of(path := arguments.place(call.session.roots))
    request = CheckRequest(arguments=[path], cwd=base, runtime=arguments.to)
    if arguments.undo:
        done = await asyncio.to_thread(undo_migration, request, call.user, call.session.unsaved())
    else:
        done = await _migrate(
            call, request, MigrateOptions(not arguments.dry_run, arguments.run_examples, arguments.preview)
        )
    await _report(call, done, base)
    reply = done.to_json(base)
    reply["evidence"] = list(done.proof.summary() if done.proof else ())
    if arguments.undo:
        reply["removed"] = removed_among(reply["changed"], os.path.realpath(base))
    places = [Place(step.path, Span(step.line, 0, step.line, 0)) for step in done.manual]
    for step, location in zip(reply["manual"], await call.locate(places), strict=True):
        step["location"] = location
    if not (done.changes and done.changed):
        return reply
    shown, files = preview_of(done.changes).id, sorted(done.changes.files, key=lambda file: file.path)
    if call.is_background and await call.confirm(path, f"Migrate to {request.runtime}?", "Apply", "Discard"):
        written = await _migrate(call, request, MigrateOptions(True, False, shown))
        await _report(call, written._replace(manual=done.manual, proof=done.proof), base)
    return {**reply, "preview": await preview_json(call, shown, files, os.path.realpath(base))}


async def _migrate(call: CommandCall, request: CheckRequest, options: MigrateOptions) -> Migration:
    def show(done: int, total: int) -> None:
        call.progress(f"Comparing the examples: {done} of {total} runs")

    return await migrate(request, call.user, options._replace(unsaved=call.session.unsaved, on_progress=show))


async def _report(call: CommandCall, done: Migration, base: str) -> None:
    call.session.report_changes([base])
    details = [f"{paths.relative(it.path, base)}:{it.line + 1}: {it.message}" for it in done.manual]
    details += done.proof.summary() if done.proof else ()
    headline = f"{count(len(done.changed), 'file')} {'changed' if done.patch is None else 'would change'}"
    await call.report("migration.diff", headline, "\n".join([*details, done.patch or ""]), ok=True)
