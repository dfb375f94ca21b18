"""Replacing somebody's work: the question before, and the editor's buffers after."""

import os
from collections.abc import Awaitable, Callable

from lsprotocol import types

from cskill.base.text import decode_as_saved
from cskill.codegen.outcome import GenerationOutcome, Protected
from cskill.codegen.request import Confirm
from cskill.codegen.store import Store
from cskill.files.writing.journal import read_data
from cskill.lsp.commands.call import CommandCall, Json
from cskill.lsp.documents import Document
from cskill.lsp.positions import to_units
from cskill.lsp.uris import uri_of


async def with_consent(
    call: CommandCall, attempt: Callable[[Confirm], Awaitable[GenerationOutcome]]
) -> GenerationOutcome:
    """Asks between two attempts, so that a question that nobody answers does not keep the skill locked."""
    agreed: set[Protected] = set()

    async def is_agreed(files: list[Protected]) -> bool:
        return agreed.issuperset(files)

    outcome = await attempt(is_agreed)
    question = None if call.is_off("ask") else question_after(outcome)
    if question and await call.confirm(outcome.skill.folder, question, "Replace"):
        agreed.update(outcome.protected)
        return await attempt(is_agreed)
    return outcome


def question_after(outcome: GenerationOutcome) -> str | None:
    """None unless it stopped at protected files."""
    if outcome.ok or not outcome.protected:
        return None
    reasons = "; ".join(file.message for file in outcome.protected)
    return f"In {outcome.skill.name}, {reasons}. Replace {'it' if len(outcome.protected) == 1 else 'them'}?"


async def give_up_unsaved(call: CommandCall, outcome: GenerationOutcome) -> list[Json]:
    """Keeps a copy of each unsaved text whose file was replaced. Saving it would undo what the user chose."""
    targets = {os.path.realpath(outcome.skill.path(it)): it for it in (*outcome.written, *outcome.restored)}
    store, given_up = Store(call.session.settings.user, outcome.skill), []
    for document in call.session.unsaved_documents():
        if (target := targets.get(document.real)) is None:
            continue
        try:
            copy = store.keep_copy(target, document.lines.text.encode("utf-8", "replace"))
        except OSError as error:
            outcome.notes.append(f"Your unsaved text of {target} is still in the editor: {error.strerror}.")
            continue
        outcome.notes.append(f"Your unsaved text of {target} is kept in {copy}.")
        given_up.append({"uri": document.uri, "copy": uri_of(copy)})
        if call.session.abilities.applies_edits and not call.is_off("ask"):
            await _show_disk(call, document)
    return given_up


async def _show_disk(call: CommandCall, document: Document) -> None:
    lines, abilities = document.lines, call.session.abilities
    last, column = lines.position(len(lines.text))
    end = types.Position(last, to_units(lines.line(last), column, abilities.encoding))
    edit = types.TextEdit(
        types.Range(types.Position(0, 0), end), decode_as_saved(read_data(document.real) or b"")
    )
    if abilities.versions_edits:
        version = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
        whole = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(version, [edit])])
    else:
        whole = types.WorkspaceEdit(changes={document.uri: [edit]})
    await call.session.client.ask(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(whole))
