"""The language features: each handler converts a request, asks `ide`, and converts the answer."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types

from cskill.base.diagnostics import Fix, Move
from cskill.base.errors import UsageError
from cskill.files.snapshot import Snapshot
from cskill.ide import actions, hover_and_completion, navigation, rename, symbols
from cskill.lsp.analysis import Analysis
from cskill.lsp.options import Abilities
from cskill.lsp.prompt_editor import about_prompt
from cskill.lsp.session import Session
from cskill.lsp.skill_list import list_skills
from cskill.lsp.uris import path_of
from cskill.lsp.workspace import Workspace
from cskill.skills.discovery import skills_in

SKILLS = "cskill/skills"
PROMPT = "cskill/prompt"


def feature_capabilities(abilities: Abilities) -> types.ServerCapabilities:
    pulls = types.DiagnosticOptions(
        inter_file_dependencies=True, workspace_diagnostics=True, identifier="cskill"
    )
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    actions_offered = types.CodeActionOptions([types.CodeActionKind.QuickFix, types.CodeActionKind.Source])
    any_path = types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")
    moves = types.FileOperationOptions(will_rename=types.FileOperationRegistrationOptions([any_path]))
    return types.ServerCapabilities(
        position_encoding=abilities.encoding,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        diagnostic_provider=pulls if abilities.pulls_diagnostics else None,
        completion_provider=types.CompletionOptions(trigger_characters=[".", "'", '"', "#", "-", " ", "/"]),
        hover_provider=True,
        definition_provider=True,
        references_provider=True,
        rename_provider=types.RenameOptions(prepare_provider=True) if abilities.prepares_renames else True,
        document_symbol_provider=types.DocumentSymbolOptions(label="cskill"),
        workspace_symbol_provider=True,
        code_lens_provider=types.CodeLensOptions(),
        code_action_provider=actions_offered if abilities.takes_action_literals else True,
        workspace=types.WorkspaceOptions(workspace_folders=folders, file_operations=moves),
    )


def register_features(session: Session) -> None:
    on_request, ask = session.client.connection.on_request, session.analysis.ask

    def about_file(
        method: str, answer: Callable[[Workspace, str, Any], object], *, settled: bool = False
    ) -> None:
        async def handle(params: Any) -> object:
            if (path := path_of(params.text_document.uri)) is None:
                return None
            return await ask(lambda workspace: answer(workspace, path, params), settled=settled)

        on_request(method, handle)

    def about_workspace(
        method: str, answer: Callable[[Workspace, Any], object], *, settled: bool = True
    ) -> None:
        on_request(method, lambda params: ask(lambda workspace: answer(workspace, params), settled=settled))

    # What comes as the user types is answered at once. The rest needs every skill, so it waits.
    about_file(types.TEXT_DOCUMENT_COMPLETION, _completion)
    about_file(types.TEXT_DOCUMENT_HOVER, _hover)
    about_file(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _document_symbols)
    about_file(types.TEXT_DOCUMENT_CODE_LENS, _code_lenses)
    about_file(types.TEXT_DOCUMENT_CODE_ACTION, _code_actions)
    about_file(types.TEXT_DOCUMENT_DEFINITION, _definition)
    about_file(types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename)
    about_file(types.TEXT_DOCUMENT_REFERENCES, _references, settled=True)
    about_file(types.TEXT_DOCUMENT_RENAME, _rename, settled=True)
    about_workspace(types.WORKSPACE_SYMBOL, _workspace_symbols)
    about_workspace(types.WORKSPACE_DIAGNOSTIC, _workspace_diagnostics)
    about_workspace(SKILLS, list_skills)
    about_workspace(PROMPT, about_prompt, settled=False)
    on_request(types.WORKSPACE_WILL_RENAME_FILES, partial(_before_moves, session.analysis))
    on_request(types.TEXT_DOCUMENT_DIAGNOSTIC, partial(_diagnostics, session.analysis))


async def _diagnostics(analysis: Analysis, params: types.DocumentDiagnosticParams) -> object:
    path = path_of(params.text_document.uri)

    def report(workspace: Workspace) -> types.DocumentDiagnosticReport | None:
        # Whether a skill loads a file outside all skills is known only once they are all checked.
        if path and not workspace.live.check_file(path) and not workspace.live.is_settled:
            return None
        workspace.publish()
        real = path and workspace.snapshot.real(path)
        return workspace.publisher.document_report(real, params.previous_result_id)

    found = await analysis.ask(report) or await analysis.ask(report, settled=True)
    return found or types.RelatedFullDocumentDiagnosticReport([])


def _completion(workspace: Workspace, path: str, params: types.CompletionParams) -> object:
    cursor = workspace.convert.cursor(path, params.position)
    if params.context and params.context.trigger_character == " ":
        # A space asks for names after a list's bullet, and for nothing anywhere else.
        before = workspace.snapshot.lines(path).line(cursor.line)[: cursor.column]
        if before.strip() not in ("-", "*", "+") or not path.lower().endswith((".md", ".mds")):
            return None
    found = hover_and_completion.complete(workspace.live, cursor)
    return workspace.convert.completions(path, found) if found else None


def _hover(workspace: Workspace, path: str, params: types.HoverParams) -> object:
    found = hover_and_completion.hover(workspace.live, workspace.convert.cursor(path, params.position))
    return found and workspace.convert.hover(path, found)


def _definition(workspace: Workspace, path: str, params: types.DefinitionParams) -> object:
    places = navigation.definitions(workspace.live, workspace.convert.cursor(path, params.position))
    return [workspace.convert.location(place) for place in places] or None


def _references(workspace: Workspace, path: str, params: types.ReferenceParams) -> object:
    cursor, declaration = workspace.convert.cursor(path, params.position), params.context.include_declaration
    places = navigation.references(workspace.live, cursor, with_declaration=declaration)
    return [workspace.convert.location(place) for place in places] or None


def _prepare_rename(workspace: Workspace, path: str, params: types.PrepareRenameParams) -> object:
    found = rename.prepare(workspace.live, workspace.convert.cursor(path, params.position))
    return found and types.PrepareRenamePlaceholder(workspace.convert.range(path, found[0]), found[1])


def _rename(workspace: Workspace, path: str, params: types.RenameParams) -> object:
    found = rename.rename(workspace.live, workspace.convert.cursor(path, params.position), params.new_name)
    if found is None:
        return None
    fix, warning = found
    if fix.moves and workspace.abilities.cannot_move_files:
        is_skill = workspace.snapshot.is_dir(fix.moves[0].source)
        what = "a skill renames its folder" if is_skill else "this renames a file"
        raise UsageError(f"Renaming {what}, which this editor cannot do for a server.")
    if warning:
        workspace.outbox.warn(warning)
    return workspace.convert.workspace_edit(fix)


async def _before_moves(analysis: Analysis, params: types.RenameFilesParams) -> object:
    """The editor waits with every move, so only that of a skill waits for all the others to be known."""
    ends = ((path_of(file.old_uri), path_of(file.new_uri)) for file in params.files)
    moves = [Move(source, target) for source, target in ends if source and target]

    def follow(workspace: Workspace) -> object:
        followed = [rename.edits_before_move(workspace.live, move) for move in moves]
        for warning in filter(None, (warning for _, warning in followed)):
            workspace.outbox.warn(warning)
        edits = tuple(edit for made, _ in followed for edit in made)
        return workspace.convert.workspace_edit(Fix("Follow the move", True, edits)) if edits else None

    return await analysis.ask(follow, settled=any(skills_in(Snapshot(), move.source) for move in moves))


def _document_symbols(workspace: Workspace, path: str, _: object) -> object:
    return workspace.convert.outline(symbols.in_file(workspace.live, path)) or None


def _workspace_symbols(workspace: Workspace, params: types.WorkspaceSymbolParams) -> object:
    return list(workspace.convert.flat_symbols(symbols.in_workspace(workspace.live, params.query)))


def _code_lenses(workspace: Workspace, path: str, _: object) -> object:
    return [workspace.convert.lens(path, lens) for lens in workspace.lenses(path)]


def _code_actions(workspace: Workspace, path: str, params: types.CodeActionParams) -> object:
    live, abilities = workspace.live, workspace.abilities
    if not live.check_file(path):
        return []
    span = workspace.convert.span(path, params.range)
    found = actions.find_fixes(live, path, span)
    if abilities.is_trusted:
        user = workspace.settings.user
        found += actions.find_commands(live, path, span, user, has_prompt_box=abilities.has_prompt_box)
    converted = map(workspace.convert.code_action, found)
    only = params.context.only
    wanted = [action for action in converted if not only or action.kind in only]
    return [action.command for action in wanted] if abilities.takes_only_commands else wanted


def _workspace_diagnostics(workspace: Workspace, params: types.WorkspaceDiagnosticParams) -> object:
    known = [(path, result) for result in params.previous_result_ids if (path := path_of(result.uri))]
    previous = {os.path.realpath(path): (result.uri, result.value) for path, result in known}
    return workspace.publisher.workspace_report(previous)
