"""One client's documents, folders and settings. The event loop keeps them and passes on each change."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

from lsprotocol import types

from cskill.base import paths
from cskill.lsp.analysis import Analysis
from cskill.lsp.client import Client, Outbox
from cskill.lsp.connection import Connection
from cskill.lsp.documents import Document, open_document
from cskill.lsp.options import SECTION, Abilities, dig, read_settings
from cskill.lsp.uris import path_of, uri_of
from cskill.lsp.workspace import Workspace


class Session:
    def __init__(self, connection: Connection, abilities: Abilities, initialize: Mapping[str, Any]) -> None:
        self.abilities = abilities
        self.client = Client(connection, abilities)
        self._first_settings = dig(initialize, "initializationOptions.settings")
        self.settings = settings = read_settings(self._first_settings)
        self._settings_requests = 0
        self._settings_known = asyncio.Event()
        self._settings_known.set()
        self._root_uris = _first_roots(initialize)
        self._documents: dict[str, Document] = {}
        outbox = Outbox(self.client)
        self.analysis = Analysis(lambda wake: Workspace(abilities, settings, outbox, wake))
        for method, handler in {
            types.INITIALIZED: self._initialized,
            types.TEXT_DOCUMENT_DID_OPEN: self._did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._did_change,
            types.TEXT_DOCUMENT_DID_SAVE: self._did_save,
            types.TEXT_DOCUMENT_DID_CLOSE: self._did_close,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._did_change_files,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._did_change_folders,
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._did_change_configuration,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self.client.cancel_progress,
        }.items():
            connection.on_notification(method, handler)  # type: ignore[arg-type]

    def close(self, timeout: float) -> None:
        self.analysis.stop(timeout)
        self.client.close()

    @property
    def roots(self) -> list[str]:
        return [path for uri in self._root_uris if (path := path_of(uri))]

    def unsaved(self, inside: str | None = None) -> list[str]:
        """The real paths of the open files that hold unsaved work."""
        return [d.real for d in self.unsaved_documents() if not inside or paths.is_within(d.real, inside)]

    def unsaved_documents(self) -> list[Document]:
        return [document for document in self._documents.values() if document.is_unsaved()]

    def differing_from_disk(self, files: list[str]) -> list[str]:
        real = set(map(os.path.realpath, files))
        return [d.path for d in self._documents.values() if d.real in real and d.differs_from_disk()]

    def report_changes(self, changed: list[str]) -> None:
        self.analysis.post(lambda workspace: workspace.catch_up(changed))

    async def wait_for_settings(self) -> None:
        """For a command sent right after a change of settings, which must use the new ones."""
        await self._settings_known.wait()

    def _initialized(self, _: object) -> None:
        self._post_roots()  # This starts the checks, and the server may send nothing before `initialized`.
        if self.abilities.registers_configuration:
            method = types.WORKSPACE_DID_CHANGE_CONFIGURATION
            params = types.RegistrationParams([types.Registration(method, method)])
            self.client.spawn(self.client.ask(types.CLIENT_REGISTER_CAPABILITY, params))
        for problem in self.settings.problems:
            self.client.tell(problem, types.MessageType.Warning)
        if self.abilities.gives_configuration:
            self._did_change_configuration({})

    def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := path_of(item.uri):
            was_saved = self.abilities.opens_only_saved_files
            self._put(open_document(item.uri, path, item.version, item.text, was_saved=was_saved))

    def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self._document(params.text_document.uri):
            version = params.text_document.version
            self._put(document.edited(version, params.content_changes, self.abilities.encoding))

    def _did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if document := self._document(params.text_document.uri):
            self._put(document.after_saving())
        if path := path_of(params.text_document.uri):
            self.report_changes([path])

    def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._document(params.text_document.uri):
            del self._documents[document.path]
            self.analysis.post(lambda workspace: workspace.remove(document))

    def _document(self, uri: str) -> Document | None:
        return self._documents.get(path_of(uri) or "")

    def _put(self, document: Document) -> None:
        self._documents[document.path] = document
        self.analysis.post(lambda workspace: workspace.put(document))

    def _did_change_files(self, params: types.DidChangeWatchedFilesParams) -> None:
        self.report_changes([path for change in params.changes if (path := path_of(change.uri))])

    def _did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {path_of(folder.uri) for folder in params.event.removed}
        kept = [uri for uri in self._root_uris if path_of(uri) not in removed]
        self._root_uris = kept + [folder.uri for folder in params.event.added]
        self._post_roots()

    def _post_roots(self) -> None:
        uris = self._root_uris
        self.analysis.post(lambda workspace: workspace.set_roots(uris))

    def _did_change_configuration(self, params: dict[str, Any]) -> None:
        self._settings_requests += 1
        if not self.abilities.gives_configuration:
            self._configure(params.get("settings"))
            return
        self._settings_known.clear()
        self.client.spawn(self._ask_for_settings(params.get("settings"), self._settings_requests))

    async def _ask_for_settings(self, sent: object, number: int) -> None:
        params = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
        answer = await self.client.ask(types.WORKSPACE_CONFIGURATION, params)
        if number == self._settings_requests:
            self._configure((answer[0] if isinstance(answer, list) and answer else None) or sent)
            self._settings_known.set()

    def _configure(self, latest: object) -> None:
        settings = read_settings(self._first_settings, latest)
        for problem in settings.problems:
            if problem not in self.settings.problems:
                self.client.tell(problem, types.MessageType.Warning)
        self.settings = settings
        self.analysis.post(lambda workspace: workspace.configure(settings))


def _first_roots(initialize: Mapping[str, Any]) -> list[str]:
    """With none, nothing is searched: the working folder may be anything, even `/`."""
    folders, root_path = initialize.get("workspaceFolders"), initialize.get("rootPath")
    uris = [dig(folder, "uri") for folder in folders] if isinstance(folders, list) else []
    root = initialize.get("rootUri") or (
        uri_of(root_path) if isinstance(root_path, str) and root_path else None
    )
    return [uri for uri in uris or [root] if isinstance(uri, str)]
