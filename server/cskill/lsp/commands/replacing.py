"""Replacing somebody's work: the question before, and the editor's buffers after."""

import os
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from lsprotocol import types

from cskill.base import paths
from cskill.base.text import decode_as_saved
from cskill.changes.consent import Consent, Protected, keep_copy
from cskill.files.atomic_file import read_data
from cskill.lsp.commands.arguments import (
    Arguments,
    Json,
)
from cskill.lsp.commands.call import CommandCall
from cskill.lsp.documents import Document
from cskill.lsp.positions import to_units
from cskill.lsp.uris import uri_of


@dataclass(frozen=True, kw_only=True)
class Replacing(Arguments):
    force: bool = False
    ask: bool = True
    """False for a client that asks the question itself, reloads its buffers and tells of their copies."""


class _Outcome(Protocol):
    @property
    def error(self) -> str | None: ...

    @property
    def protected(self) -> Sequence[Protected]: ...


T = TypeVar("T", bound=_Outcome)


async def with_consent(
    call: CommandCall, arguments: Replacing, folder: str, attempt: Callable[[Consent], Awaitable[T]]
) -> T:
    """Asks between two attempts, so that a question that nobody answers keeps nothing locked."""
    outcome = await attempt(Consent(arguments.force, agreed=()))
    question = question_after(outcome, folder) if arguments.ask else None
    if question and await call.confirm(folder, question, "Replace"):
        return await attempt(Consent(arguments.force, outcome.protected))
    return outcome


def question_after(outcome: _Outcome, folder: str) -> str | None:
    """None unless it stopped at protected files."""
    if not (outcome.error and outcome.protected):
        return None
    reasons = "; ".join(file.message for file in outcome.protected)
    pronoun = "it" if len(outcome.protected) == 1 else "them"
    return f"In {os.path.basename(folder)}, {reasons}. Replace {pronoun}?"


async def give_up_unsaved(
    call: CommandCall, arguments: Arguments, replaced: Collection[str], base: str
) -> tuple[list[Json], list[str]]:
    """Keeps a copy of each unsaved text whose file was replaced. Saving it would undo what the user chose."""
    given_up, notes = [], []
    for document in call.session.unsaved_documents():
        if document.real not in map(os.path.realpath, replaced):
            continue
        name = paths.relative(document.real, os.path.realpath(base))
        try:
            copy = keep_copy(call.user.state_folder, name, document.lines.text.encode("utf-8", "replace"))
        except OSError as error:
            notes.append(f"Your unsaved text of {name} is still in the editor: {error.strerror}.")
            continue
        given_up.append({"uri": document.uri, "copy": uri_of(copy)})
        if isinstance(arguments, Replacing) and arguments.ask:
            notes.append(f"Your unsaved text of {name} is kept in {copy}.")
            if call.session.abilities.applies_edits:
                await _show_disk(call, document)
    return given_up, notes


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
