"""The command that takes back the latest change to files."""

import asyncio
from dataclasses import dataclass

from cskill.base.errors import UsageError
from cskill.changes.consent import Consent
from cskill.changes.transaction import open_history
from cskill.changes.undo import View
from cskill.files.snapshot import Snapshot
from cskill.lsp.commands.arguments import Json, OfFolder
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.commands.replacing import Replacing, give_up_unsaved, question_after, with_consent
from cskill.operations.select import Selector
from cskill.operations.undo import NOTHING_TO_UNDO, UndoOutcome, places_of, undo_latest


@dataclass(frozen=True, kw_only=True)
class UndoArguments(OfFolder, Replacing):
    pass


async def undo(call: CommandCall, arguments: UndoArguments) -> Json:
    path, user = arguments.place(call.session.roots), call.user
    base = call.root_of(path)

    def take_back(consent: Consent, unsaved: list[str]) -> UndoOutcome:
        places = places_of(Selector(Snapshot(), base, user.wording), [path], open_history(user.state_folder))
        return undo_latest(View(places), base, user, consent, unsaved)

    done = await with_consent(
        call, arguments, path, lambda consent: asyncio.to_thread(take_back, consent, call.session.unsaved())
    )
    if done.command is None:
        raise UsageError(NOTHING_TO_UNDO)
    call.session.report_changes([base, *done.restored])
    given_up, notes = await give_up_unsaved(call, arguments, done.restored, base)
    done = done._replace(notes=[*done.notes, *notes])
    summary = done.error or f"Undid `{done.command}`."
    await call.report("undo.txt", summary, "\n".join(done.notes), ok=not done.error)
    return {**done.to_json(base), "question": question_after(done, path), "givenUp": given_up}
