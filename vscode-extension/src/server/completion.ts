import * as vscode from "vscode";

/**
 * After a dot, the editor's JavaScript support offers every word in the file. It counts the dot as part of
 * each, which makes a better match than any order that a server asks for. So the real members do the same.
 */
export function includeDot(item: vscode.CompletionItem, document: vscode.TextDocument): void {
  const { range, insertText, label } = item;
  if (document.languageId !== "javascript" || !(range instanceof vscode.Range)) return;
  if (typeof insertText !== "string" || typeof label !== "string") return;
  if (document.lineAt(range.start.line).text[range.start.character - 1] !== ".") return;
  item.range = range.with(range.start.translate(0, -1));
  item.filterText = `.${label}`;
  item.insertText = `.${insertText}`;
}
