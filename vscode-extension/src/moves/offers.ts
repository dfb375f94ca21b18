// The server's edits that move files, on their way to the editor.
import * as vscode from "vscode";
import { RenameFile, TextDocumentEdit, TextEdit, type WorkspaceEdit } from "vscode-languageclient/node";
import { toRange } from "../locations";
import { Change } from "./change";
import { parseMove, type Move } from "./move";

/** Moves that the editor has been given and may or may not make, with the edits that go with them. */
export interface Offer {
  moves: Move[];
  /** It reads the files, so it must be called before they move. */
  change: () => Promise<Change>;
}

/**
 * Takes the text edits out of `edit`, to be made after the moves. The editor would join all in one undo step,
 * which it takes back bit by bit, saves nothing of, and gives up halfway if a file has changed.
 */
export function offerOf(edit: WorkspaceEdit | null | undefined, editorsOwn?: Move[]): Offer | undefined {
  const renames = edit?.documentChanges?.filter((change) => RenameFile.is(change)) ?? [];
  const moves = editorsOwn ?? renames.map(parseMove);
  if (!edit?.documentChanges || moves.length === 0) return undefined;
  const edits = edit.documentChanges.filter((change) => TextDocumentEdit.is(change));
  edit.documentChanges = renames;
  const origin = vscode.window.activeTextEditor?.document.uri;
  let change: Promise<Change> | undefined;
  return { moves, change: () => (change ??= changeOf(moves, edits, origin)) };
}

async function changeOf(
  moves: Move[],
  edits: TextDocumentEdit[],
  origin: vscode.Uri | undefined,
): Promise<Change> {
  const byFile = new Map(origin?.scheme === "file" ? [[origin.toString(), [] as TextEdit[]]] : []);
  for (const { textDocument, edits: made } of edits) {
    byFile.set(
      vscode.Uri.parse(textDocument.uri).toString(),
      made.filter((edit) => TextEdit.is(edit)),
    );
  }
  const files = [];
  for (const [name, made] of byFile) {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(name));
    files.push({
      uri: document.uri,
      before: document.getText(),
      after: edited(document, made),
      isOnStack: false,
    });
  }
  return new Change(moves, files);
}

function edited(document: vscode.TextDocument, edits: TextEdit[]): string {
  const lineEnd = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  return edits
    .map(({ range, newText }) => ({ range: toRange(range), newText }))
    .sort((one, other) => one.range.start.compareTo(other.range.start))
    .reduceRight(
      (text, { range, newText }) =>
        text.slice(0, document.offsetAt(range.start)) +
        newText.replace(/\r?\n/g, lineEnd) +
        text.slice(document.offsetAt(range.end)),
      document.getText(),
    );
}
