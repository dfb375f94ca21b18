"""Diagnostics for the client, pushed or pulled but never both. For the analysis thread."""

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from lsprotocol import types

from cskill.base.diagnostics import Diagnostic
from cskill.lsp.client import Outbox
from cskill.lsp.convert import Converter
from cskill.lsp.options import Abilities


class _Report(NamedTuple):
    diagnostics: list[types.Diagnostic]
    result_id: str


_CLEAN = _Report([], "0")


class Publisher:
    def __init__(
        self,
        diagnostics_in: Callable[[str], list[Diagnostic]],
        convert: Converter,
        abilities: Abilities,
        outbox: Outbox,
    ) -> None:
        self._diagnostics_in = diagnostics_in
        self._convert = convert
        self._abilities = abilities
        self._outbox = outbox
        self._ids = itertools.count(1)
        self._reports: dict[str, _Report] = {}
        """By real path, for the files that have diagnostics."""
        self._versions: dict[str, dict[str, int | None]] = {}
        """By real path, the URIs and versions under which a file was last reported."""
        self._refresh_is_due = False

    def update(self, files: Iterable[str]) -> None:
        """Tell the client of these real paths, where it lacks something."""
        for real in files:
            before, report = self._reports.get(real, _CLEAN), self._report(real)
            known, versions = self._versions.pop(real, {}), self._names(real)
            if report.diagnostics or any(version is not None for version in versions.values()):
                self._versions[real] = versions
            if self._abilities.pulls_diagnostics:
                # After an edit, the client pulls that file by itself.
                was_edited = any(version not in (None, known.get(uri)) for uri, version in versions.items())
                self._refresh_is_due |= report is not before and not was_edited
                continue
            # First, in case the client takes the old and the new URI for one file.
            for uri in known.keys() - versions.keys() if before.diagnostics else ():
                self._push(uri, None, [])
            for uri, version in versions.items():
                is_new = version != known.get(uri) if version is not None else uri not in known
                if report is not before or (is_new and (version is not None or report.diagnostics)):
                    self._push(uri, version, report.diagnostics)

    def invite_pull(self) -> None:
        if self._refresh_is_due and self._abilities.refreshes_diagnostics:
            self._outbox.prompt(types.WORKSPACE_DIAGNOSTIC_REFRESH)
        self._refresh_is_due = False

    def document_report(self, real: str | None, previous_id: str | None) -> types.DocumentDiagnosticReport:
        report = self._reports.get(real or "", _CLEAN)
        if report.result_id == previous_id:
            return types.RelatedUnchangedDocumentDiagnosticReport(report.result_id)
        return types.RelatedFullDocumentDiagnosticReport(report.diagnostics, result_id=report.result_id)

    def workspace_report(self, previous: dict[str, tuple[str, str]]) -> types.WorkspaceDiagnosticReport:
        """`previous` holds the URI and result that the client has for each real path."""
        items: list[types.WorkspaceDocumentDiagnosticReport] = []
        for real in sorted(self._reports.keys() | previous.keys()):
            diagnostics, result_id = self._reports.get(real, _CLEAN)
            for uri, version in self._names(real).items():
                known_uri, known_id = previous.get(real, (uri, None))
                if known_id != result_id:
                    uri = uri if diagnostics else known_uri
                    items.append(
                        types.WorkspaceFullDocumentDiagnosticReport(
                            uri, diagnostics, version, result_id=result_id
                        )
                    )
                elif diagnostics:
                    items.append(types.WorkspaceUnchangedDocumentDiagnosticReport(uri, result_id, version))
        return types.WorkspaceDiagnosticReport(items)

    def _names(self, real: str) -> dict[str, int | None]:
        documents = self._convert.open_as(real)
        return {document.uri: document.version for document in documents} or {self._convert.uri(real): None}

    def _report(self, real: str) -> _Report:
        """The very same report as before, unless the diagnostics differ."""
        diagnostics = [self._convert.diagnostic(found) for found in self._diagnostics_in(real)]
        if not diagnostics:
            self._reports.pop(real, None)
        elif diagnostics != self._reports.get(real, _CLEAN).diagnostics:
            self._reports[real] = _Report(diagnostics, str(next(self._ids)))
        return self._reports.get(real, _CLEAN)

    def _push(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self._outbox.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
