import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import {
  CodeAction,
  CodeActionRequest,
  LSPErrorCodes,
  RenameFile,
  RenameRequest,
  ResponseError,
  TextDocumentEdit,
  TextEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { UserError } from "./errors";
import { isInside, toRange } from "./locations";
import { notify, reportingErrors, setContext } from "./messages";
import { save } from "./saving";

type Move = [from: vscode.Uri, to: vscode.Uri];

/** An edit with moves that the editor has been given, and may or may not apply. */
interface Offer {
  moves: Move[];
  edits: TextDocumentEdit[];
  origin: vscode.Uri | undefined;
}

/** One that it applies, with the texts of the files that it edits and of the file where it began. */
interface Applied {
  moves: Move[];
  texts: { uri: vscode.Uri; before: string; after: string }[];
  isComplete: boolean;
}

/**
 * Renames and fixes that move files. The editor's own undo is tied to the files that were edited, at their
 * old paths, and saves nothing. So this saves the change once it is made, and undoes it as a whole.
 */
export class Moves implements vscode.Disposable {
  private offers: Offer[] = [];
  private last: Applied | undefined;
  /** The moves that are being made here, there or back. */
  private underWay: Move[] = [];
  private couldUndo = false;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onWillRenameFiles((event) => event.waitUntil(this.begin(event.files))),
    vscode.workspace.onDidRenameFiles(({ files }) => reportingErrors(() => this.onMoved(files))),
    vscode.workspace.onDidChangeTextDocument(() => reportingErrors(() => this.update())),
    vscode.window.onDidChangeActiveTextEditor(() => reportingErrors(() => this.update())),
  );

  /** Is given each of the server's answers. */
  async adapt<Answer>(method: string, answer: Promise<Answer>): Promise<Answer> {
    if (method === CodeActionRequest.method) {
      const actions = ((await answer) ?? []) as unknown[];
      for (const action of actions) if (CodeAction.is(action)) this.offer(action.edit);
    } else if (method === RenameRequest.method) {
      try {
        this.offer((await answer) as WorkspaceEdit | undefined);
      } catch (error) {
        if (!(error instanceof ResponseError) || error.code !== LSPErrorCodes.RequestFailed) throw error;
        notify("Error", `Nothing was renamed. ${error.message}`);
        // After an error the editor would try its Markdown rename, which changes the title alone.
        return { changes: {} } as Answer;
      }
    }
    return answer;
  }

  /** Such a move comes with its edits. Asked for them again, the server would have them made twice. */
  isOwn(files: vscode.FileRenameEvent["files"]): boolean {
    return this.underWay.some((move) => includes(files, move));
  }

  async undo(applied = this.last): Promise<void> {
    if (!applied?.isComplete || applied !== this.last)
      throw new UserError("There is no such rename or move to undo.");
    const edit = new vscode.WorkspaceEdit();
    for (const { uri, before, after } of applied.texts.filter(isEdited)) {
      const document = await vscode.workspace.openTextDocument(uri);
      if (document.getText() !== after) {
        throw new UserError(`${shown(uri)} has changed since, and undoing would lose that.`);
      }
      edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), before);
    }
    for (const [from, to] of applied.moves.toReversed()) {
      if (!fs.existsSync(to.fsPath)) throw new UserError(`${shown(to)} is no longer there.`);
      if (fs.existsSync(from.fsPath) && from.path.toLowerCase() !== to.path.toLowerCase()) {
        throw new UserError(`There is another ${shown(from)} now.`);
      }
    }
    this.last = undefined;
    if (!(await vscode.workspace.applyEdit(edit)))
      throw new UserError("The editor could not undo the edits.");
    await saveTexts(applied);
    const back = new vscode.WorkspaceEdit();
    this.underWay = applied.moves.toReversed().map(([from, to]) => [to, from]);
    for (const move of this.underWay) back.renameFile(...move);
    const isBack = await vscode.workspace.applyEdit(back);
    this.underWay = [];
    if (!isBack) throw new UserError("The editor could not move the files back.");
    // The move may have made the folder. This removes only an empty one.
    for (const [, to] of applied.moves)
      await fs.promises.rmdir(path.dirname(to.fsPath)).catch(() => undefined);
    await this.update();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Puts the moves first, so that no edit is left unsaved under a path that is gone. */
  private offer(edit: WorkspaceEdit | null | undefined): void {
    const renames = edit?.documentChanges?.filter((change) => RenameFile.is(change)) ?? [];
    if (!edit?.documentChanges || renames.length === 0) return;
    const moves = renames.map(({ oldUri, newUri }): Move => [
      vscode.Uri.parse(oldUri),
      vscode.Uri.parse(newUri),
    ]);
    const edits = edit.documentChanges.filter((change) => TextDocumentEdit.is(change));
    edit.documentChanges = [
      ...renames,
      ...edits.map((change) => {
        const uri = vscode.Uri.parse(change.textDocument.uri);
        const now = moved(uri, moves);
        return now === uri ? change : { ...change, textDocument: { uri: now.toString(), version: null } };
      }),
    ];
    this.offers = [
      { moves, edits, origin: vscode.window.activeTextEditor?.document.uri },
      ...this.offers.slice(0, 9),
    ];
  }

  private async begin(files: vscode.FileRenameEvent["files"]): Promise<void> {
    const offer = this.offers.find(({ moves }) => includes(files, moves[0]));
    if (!offer) return;
    this.offers = [];
    this.underWay = offer.moves;
    const edits = new Map(offer.origin ? [[offer.origin.toString(), [] as TextEdit[]]] : []);
    for (const change of offer.edits) {
      edits.set(
        vscode.Uri.parse(change.textDocument.uri).toString(),
        change.edits.filter((edit) => TextEdit.is(edit)),
      );
    }
    const texts = [];
    for (const [uri, made] of edits) {
      const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      texts.push({
        uri: moved(document.uri, offer.moves),
        before: document.getText(),
        after: edited(document, made),
      });
    }
    this.last = { moves: offer.moves, texts, isComplete: false };
  }

  private async onMoved(files: vscode.FileRenameEvent["files"]): Promise<void> {
    const applied = this.last;
    const back = applied?.moves.map(([from, to]): Move => [to, from]) ?? [];
    if (applied && includes(files, back[0])) {
      // The editor's own undo, as from its menu.
      this.last = undefined;
      await saveTexts(applied, back);
    }
    await this.update();
  }

  private async update(): Promise<void> {
    const applied = this.last;
    if (applied && !applied.isComplete && hasLanded(applied)) {
      applied.isComplete = true;
      this.underWay = [];
      await saveTexts(applied);
      await this.offerKey();
      const [from, to] = applied.moves[0] ?? [];
      const key = process.platform === "darwin" ? "Cmd+Z" : "Ctrl+Z";
      notify(
        "Information",
        `${from && shown(from)} is now ${to && shown(to)}. ${key} undoes the whole change.`,
        {
          Undo: () => this.undo(applied),
        },
      );
    } else await this.offerKey();
  }

  /** Ctrl+Z undoes the whole change in a file that is still as the change left it. */
  private async offerKey(): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    const text = this.last?.isComplete && this.last.texts.find(({ uri }) => isSame(uri, active?.uri));
    const canUndo = Boolean(text && text.after === active?.getText());
    if (canUndo !== this.couldUndo) await setContext("canUndoMove", (this.couldUndo = canUndo));
  }
}

function isEdited({ before, after }: Applied["texts"][number]): boolean {
  return before !== after;
}

function hasLanded({ moves, texts }: Applied): boolean {
  return (
    moves.every(([, to]) => fs.existsSync(to.fsPath)) &&
    texts.filter(isEdited).every(({ uri, after }) => opened(uri)?.getText() === after)
  );
}

/** Without a look at `isDirty`, of which an extension learns only after the edit. */
async function saveTexts({ texts }: Applied, since: Move[] = []): Promise<void> {
  for (const { uri } of texts.filter(isEdited)) {
    const document = opened(moved(uri, since));
    if (document) await save(document);
  }
}

function opened(file: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => isSame(uri, file));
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

/** Where a file is after the moves. The very same object if it stays. */
function moved(file: vscode.Uri, moves: Move[]): vscode.Uri {
  const move = moves.find(([from]) => isInside(file, from));
  return move ? vscode.Uri.file(path.join(move[1].fsPath, path.relative(move[0].fsPath, file.fsPath))) : file;
}

function includes(files: vscode.FileRenameEvent["files"], move: Move | undefined): boolean {
  return files.some(({ oldUri, newUri }) => isSame(oldUri, move?.[0]) && isSame(newUri, move?.[1]));
}

function isSame(one: vscode.Uri, other: vscode.Uri | undefined): boolean {
  return one.toString() === other?.toString();
}

function shown(uri: vscode.Uri): string {
  return vscode.workspace.asRelativePath(uri);
}
