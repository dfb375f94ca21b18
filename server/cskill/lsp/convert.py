"""All conversion between cskill's plain data and the protocol's. For the analysis thread."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lsprotocol import types

from cskill.base.diagnostics import SEVERITIES, Diagnostic, Edit, Fix
from cskill.base.text import LineIndex, Span, decode_as_saved
from cskill.changes.model import renames
from cskill.files.snapshot import Snapshot
from cskill.ide import commands
from cskill.ide.model import Action, Completion, Cursor, Hover, Invocation, ItemKind, Lens, Place, Symbol
from cskill.lsp.documents import BOM, Document
from cskill.lsp.options import Abilities
from cskill.lsp.positions import from_units, to_units
from cskill.lsp.uris import Spellings

Text = str | LineIndex
"""The path of a file, or a text that is in none."""

_Item, _Symbol = types.CompletionItemKind, types.SymbolKind
_KINDS: dict[ItemKind, tuple[types.CompletionItemKind, types.SymbolKind]] = {
    "class": (_Item.Class, _Symbol.Class),
    "field": (_Item.Field, _Symbol.Field),
    "file": (_Item.File, _Symbol.File),
    "function": (_Item.Function, _Symbol.Function),
    "heading": (_Item.Keyword, _Symbol.String),
    "keyword": (_Item.Keyword, _Symbol.Key),
    "method": (_Item.Method, _Symbol.Method),
    "module": (_Item.Module, _Symbol.Module),
    "skill": (_Item.Module, _Symbol.Module),
    "value": (_Item.Value, _Symbol.Constant),
    "variable": (_Item.Variable, _Symbol.Variable),
}


class Converter:
    def __init__(self, snapshot: Snapshot, documents: Mapping[str, Document], abilities: Abilities) -> None:
        self._snapshot = snapshot
        self._documents = documents
        self._abilities = abilities
        self.spellings = Spellings()

    def open_as(self, path: str) -> list[Document]:
        """The documents that show a file, the last edited last. Through links there may be several."""
        real = self._snapshot.real(path)
        return [document for document in self._documents.values() if document.real == real]

    def uri(self, path: str) -> str:
        documents = self.open_as(path)
        return documents[-1].uri if documents else self.spellings.uri(path)

    def cursor(self, path: str, position: types.Position) -> Cursor:
        return Cursor(path, position.line, self.column(path, position))

    def column(self, text: Text, position: types.Position) -> int:
        line = self._lines(text).line(position.line)
        column = from_units(line, position.character, self._abilities.encoding)
        return max(0, column - _hidden(line, position.line))

    def span(self, path: str, where: types.Range) -> Span:
        return Span(*self.cursor(path, where.start)[1:], *self.cursor(path, where.end)[1:])

    def range(self, text: Text, span: Span) -> types.Range:
        lines = self._lines(text)
        return types.Range(self._position(lines, *span[:2]), self._position(lines, *span[2:]))

    def location(self, place: Place) -> types.Location:
        return types.Location(self.uri(place.path), self.range(*place))

    def diagnostic(self, found: Diagnostic) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(self.location(Place(path, span)), message)
            for path, span, message in found.related
        ]
        return types.Diagnostic(
            range=self.range(found.path, found.span),
            message=found.message,
            severity=types.DiagnosticSeverity(SEVERITIES.index(found.severity) + 1),
            code=found.rule,
            source="cskill",
            related_information=related or None,
        )

    def completions(self, text: Text, found: list[Completion]) -> types.CompletionList:
        items = [
            types.CompletionItem(
                label=item.label,
                kind=_KINDS[item.kind][0],
                detail=item.detail or None,
                documentation=self._markup(item.documentation) if item.documentation else None,
                sort_text=f"{order:05}",
                text_edit=types.TextEdit(self.range(text, item.span), item.text or item.label),
            )
            for order, item in enumerate(found)
        ]
        return types.CompletionList(is_incomplete=False, items=items)

    def hover(self, text: Text, hover: Hover) -> types.Hover:
        return types.Hover(self._markup(hover.markdown), self.range(text, hover.span))

    def outline(self, symbols: list[Symbol]) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        if self._abilities.nests_symbols:
            return [self._nested_symbol(symbol) for symbol in symbols]
        return list(self.flat_symbols(symbols))

    def flat_symbols(self, symbols: Iterable[Symbol], inside: str = "") -> Iterator[types.SymbolInformation]:
        for symbol in symbols:
            yield types.SymbolInformation(
                name=symbol.name,
                kind=_KINDS[symbol.kind][1],
                location=self.location(Place(symbol.path, symbol.span)),
                container_name=inside or symbol.detail or None,
            )
            yield from self.flat_symbols(symbol.children, symbol.name)

    def lens(self, path: str, lens: Lens) -> types.CodeLens:
        return types.CodeLens(self.range(path, lens.span), self._command(lens.invocation))

    def code_action(self, action: Action) -> types.CodeAction:
        effect = action.effect
        converted = types.CodeAction(
            title=effect.title,
            kind=types.CodeActionKind.QuickFix if action.fixes else types.CodeActionKind.Source,
            diagnostics=[self.diagnostic(found) for found in action.fixes] or None,
        )
        if isinstance(effect, Invocation):
            converted.command = self._command(effect)
            return converted
        converted.is_preferred = effect.safe or None
        needs_server = action.needs_server or self._abilities.takes_only_commands
        if (self._abilities.moves_files or not effect.moves) and not needs_server:
            converted.edit = self.workspace_edit(effect)
        else:
            found = action.fixes[0]
            argument = {"uri": self.uri(found.path), "line": found.span.line, "title": effect.title}
            converted.command = types.Command(effect.title, commands.APPLY_FIX, arguments=[argument])
        return converted

    def workspace_edit(self, fix: Fix) -> types.WorkspaceEdit:
        def file_of(edit: Edit) -> str:
            return self._snapshot.real(edit.path)

        edits = {
            path: [types.TextEdit(self.range(path, edit.span), edit.text) for edit in group]
            for path, group in itertools.groupby(sorted(fix.edits, key=file_of), file_of)
        }
        if not (self._abilities.versions_edits or fix.moves):
            return types.WorkspaceEdit(changes={self.uri(path): made for path, made in edits.items()})
        changes: list[Any] = []
        for path, made in edits.items():
            version = next((document.version for document in reversed(self.open_as(path))), None)
            document = types.OptionalVersionedTextDocumentIdentifier(self.uri(path), version)
            changes.append(types.TextDocumentEdit(document, made))
        for source, target in renames(fix.folder_moves, fix.moves):
            changes.append(types.RenameFile(self.uri(source), self.spellings.uri(target)))
        return types.WorkspaceEdit(document_changes=changes)

    def _command(self, invocation: Invocation) -> types.Command:
        skill = self.spellings.uri(invocation.skill.folder)
        argument = {"skill": skill, **invocation.arguments, "background": True}
        return types.Command(invocation.title, invocation.command, arguments=[argument])

    def _nested_symbol(self, symbol: Symbol) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=symbol.name,
            kind=_KINDS[symbol.kind][1],
            range=self.range(symbol.path, symbol.span),
            selection_range=self.range(symbol.path, symbol.selection),
            detail=symbol.detail or None,
            children=[self._nested_symbol(child) for child in symbol.children] or None,
        )

    def _markup(self, markdown: str) -> types.MarkupContent:
        kind = types.MarkupKind.Markdown if self._abilities.hovers_markdown else types.MarkupKind.PlainText
        return types.MarkupContent(kind, markdown)

    def _position(self, lines: LineIndex, number: int, column: int) -> types.Position:
        line = lines.line(number)
        return types.Position(
            number, to_units(line, column + _hidden(line, number), self._abilities.encoding)
        )

    def _lines(self, path: Text) -> LineIndex:
        """The text as the editor shows it, or would."""
        if isinstance(path, LineIndex):
            return path
        if documents := self.open_as(path):
            return documents[-1].lines

        def read() -> LineIndex:
            data = self._snapshot.read(path)
            return LineIndex(decode_as_saved(data) if isinstance(data, bytes) else "")

        return self._snapshot.memo(("shown", path), read)


def _hidden(line: str, number: int) -> int:
    """Spans do not count a byte order mark, which a few clients leave in their text."""
    return int(number == 0 and line.startswith(BOM))
