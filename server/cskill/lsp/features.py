"""The language features: each handler converts a request, asks `ide`, and converts the answer."""

import os
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from cskill import paths
from cskill.errors import UsageError
from cskill.ide import actions, assistance, navigation, rename, symbols
from cskill.ide.model import Cursor, Place
from cskill.ide.overview import Summary, base_folder
from cskill.lsp.options import Abilities
from cskill.lsp.session import Session
from cskill.lsp.uris import path_of
from cskill.lsp.workspace import Workspace

SKILLS = "cskill/skills"


def feature_capabilities(abilities: Abilities) -> types.ServerCapabilities:
    pulls = types.DiagnosticOptions(
        inter_file_dependencies=True, workspace_diagnostics=True, identifier="cskill"
    )
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    return types.ServerCapabilities(
        position_encoding=abilities.encoding,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        diagnostic_provider=pulls if abilities.pulls_diagnostics else None,
        completion_provider=types.CompletionOptions(trigger_characters=[".", "'", '"', "#", "-"]),
        hover_provider=True,
        definition_provider=True,
        references_provider=True,
        rename_provider=types.RenameOptions(prepare_provider=True),
        document_symbol_provider=types.DocumentSymbolOptions(label="cskill"),
        workspace_symbol_provider=True,
        code_lens_provider=types.CodeLensOptions(),
        code_action_provider=types.CodeActionOptions(
            [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]
        ),
        workspace=types.WorkspaceOptions(workspace_folders=folders),
    )


class Features:
    def __init__(self, session: Session) -> None:
        self._session = session

    def register(self) -> None:
        # What comes as the user types is answered at once. The rest needs every skill, so it waits.
        self._about_file(types.TEXT_DOCUMENT_COMPLETION, _completion)
        self._about_file(types.TEXT_DOCUMENT_HOVER, _hover)
        self._about_file(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _document_symbols)
        self._about_file(types.TEXT_DOCUMENT_CODE_LENS, _code_lenses)
        self._about_file(types.TEXT_DOCUMENT_CODE_ACTION, _code_actions)
        self._about_file(types.TEXT_DOCUMENT_DEFINITION, _definition)
        self._about_file(types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename)
        self._about_file(types.TEXT_DOCUMENT_REFERENCES, _references, settled=True)
        self._about_file(types.TEXT_DOCUMENT_RENAME, _rename, settled=True)
        self._about_workspace(types.WORKSPACE_SYMBOL, _workspace_symbols)
        self._about_workspace(types.WORKSPACE_DIAGNOSTIC, _workspace_diagnostics)
        self._about_workspace(SKILLS, _skills)
        self._session.client.connection.on_request(types.TEXT_DOCUMENT_DIAGNOSTIC, self._diagnostics)

    def _about_file(
        self, method: str, answer: Callable[[Workspace, str, Any], object], *, settled: bool = False
    ) -> None:
        async def handle(params: Any) -> object:
            if (path := path_of(params.text_document.uri)) is None:
                return None
            return await self._session.analysis.ask(lambda w: answer(w, path, params), settled=settled)

        self._session.client.connection.on_request(method, handle)

    def _about_workspace(self, method: str, answer: Callable[[Workspace, Any], object]) -> None:
        async def handle(params: object) -> object:
            return await self._session.analysis.ask(lambda w: answer(w, params), settled=True)

        self._session.client.connection.on_request(method, handle)

    async def _diagnostics(self, params: types.DocumentDiagnosticParams) -> types.DocumentDiagnosticReport:
        path = path_of(params.text_document.uri)

        def report(workspace: Workspace) -> types.DocumentDiagnosticReport | None:
            # Whether a skill loads a file outside all skills is known only once they are all checked.
            if path and not workspace.live.check_file(path) and not workspace.live.is_settled:
                return None
            workspace.publish()
            real = path and workspace.snapshot.real(path)
            return workspace.publisher.document_report(real, params.previous_result_id)

        found = await self._session.analysis.ask(report)
        return found or await self._session.analysis.ask(report, settled=True) or _NO_DIAGNOSTICS


_NO_DIAGNOSTICS = types.RelatedFullDocumentDiagnosticReport([])


def _cursor(workspace: Workspace, path: str, params: Any) -> Cursor:
    return workspace.convert.cursor(path, params.position)


def _completion(workspace: Workspace, path: str, params: types.CompletionParams) -> object:
    found = assistance.complete(workspace.live, _cursor(workspace, path, params))
    return workspace.convert.completions(path, found) if found else None


def _hover(workspace: Workspace, path: str, params: types.HoverParams) -> object:
    found = assistance.hover(workspace.live, _cursor(workspace, path, params))
    return found and workspace.convert.hover(path, found)


def _definition(workspace: Workspace, path: str, params: types.DefinitionParams) -> object:
    places = navigation.definitions(workspace.live, _cursor(workspace, path, params))
    return [workspace.convert.location(place) for place in places] or None


def _references(workspace: Workspace, path: str, params: types.ReferenceParams) -> object:
    cursor, declaration = _cursor(workspace, path, params), params.context.include_declaration
    places = navigation.references(workspace.live, cursor, with_declaration=declaration)
    return [workspace.convert.location(place) for place in places] or None


def _prepare_rename(workspace: Workspace, path: str, params: types.PrepareRenameParams) -> object:
    found = rename.prepare(workspace.live, _cursor(workspace, path, params))
    return found and types.PrepareRenamePlaceholder(workspace.convert.range(path, found[0]), found[1])


def _rename(workspace: Workspace, path: str, params: types.RenameParams) -> object:
    found = rename.rename(workspace.live, _cursor(workspace, path, params), params.new_name)
    if found is None:
        return None
    fix, warning = found
    if fix.moves and workspace.abilities.cannot_move_files:
        raise UsageError("Renaming a skill renames its folder, which this editor cannot do for a server.")
    if warning:
        workspace.outbox.warn(warning)
    return workspace.convert.workspace_edit(fix)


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
    return [action for action in converted if not only or action.kind in only]


def _workspace_diagnostics(workspace: Workspace, params: types.WorkspaceDiagnosticParams) -> object:
    known = [(path, result) for result in params.previous_result_ids if (path := path_of(result.uri))]
    previous = {os.path.realpath(path): (result.uri, result.value) for path, result in known}
    return workspace.publisher.workspace_report(previous)


def _skills(workspace: Workspace, _: object) -> object:
    return {"skills": [_skill_json(workspace, summary) for summary in workspace.summaries()]}


def _skill_json(workspace: Workspace, summary: Summary) -> dict[str, object]:
    skill, contents, convert = summary.skill, summary.contents, workspace.convert
    return {
        "name": skill.name,
        "kind": skill.kind,
        "uri": convert.spellings.uri(skill.folder),
        "path": paths.relative(skill.folder, base_folder(skill, workspace.live.roots)),
        "descriptor": convert.uri(skill.descriptor_path),
        "entry": contents.entry and convert.uri(contents.entry),
        "state": summary.state,
        "errors": summary.errors,
        "warnings": summary.warnings,
        "specs": contents.specs,
        "stale": contents.stale,
        "examples": [
            {
                "name": example.name,
                "prompt": example.prompt,
                "location": convert.location(Place(contents.examples.path, example.span)),
            }
            for example in contents.examples.examples
        ],
    }
