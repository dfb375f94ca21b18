import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { save } from "../saving";
import { broughtTo, opposite, sideOf, type Side, type Sides } from "./lines";
import { isSame, moved, reversed, type Move } from "./move";

/** A file that a change edited, or the one where it began. */
export interface ChangedFile extends Sides {
  /** Before the moves. */
  uri: vscode.Uri;
  /** Whether the editor's own Undo, or after an undo its Redo, crosses the change in this file. */
  isOnStack: boolean;
  /** Where its text was after its last edit. */
  side?: Side;
}

/** Moves and the edits that go with them, which can be brought to either side as a whole. */
export class Change {
  side: Side = "before";
  areMoved = false;

  constructor(
    readonly moves: Move[],
    readonly files: ChangedFile[],
  ) {}

  /** Under its old path or its new one. */
  fileOf({ uri }: vscode.TextDocument): ChangedFile | undefined {
    return this.files.find((file) => isSame(file.uri, uri) || isSame(moved(file.uri, this.moves), uri));
  }

  takesAlong({ uri }: ChangedFile): boolean {
    return moved(uri, this.moves) !== uri;
  }

  /** Takes in an edit of a document. Gives the side to which that edit has taken it from the other. */
  crossing(document: vscode.TextDocument): Side | undefined {
    const file = this.fileOf(document);
    if (!file || file.before === file.after) return undefined;
    const earlier = file.side;
    file.side = sideOf(document.getText(), file);
    return earlier && earlier !== file.side ? file.side : undefined;
  }

  /** `crossed` is a file that the editor's Undo or Redo has brought there already. */
  async bringTo(side: Side, crossed?: ChangedFile): Promise<void> {
    const isUndo = side === "before";
    const moves = this.areMoved === isUndo ? (isUndo ? reversed(this.moves) : this.moves) : [];
    const others = this.edited.filter((file) => file !== crossed);
    for (const move of moves) requirePossible(move);
    for (const file of others) await this.textAt(side, file);
    // Edits are made at the new paths, so the old ones keep the undo steps that they had.
    if (!isUndo) await this.move(moves, side);
    for (const file of others) await this.put(side, file);
    if (crossed) await save(await this.open(crossed));
    if (isUndo) await this.move(moves, side);
    this.side = side;
    // A file that moves has one history under each path, and neither is whole.
    for (const file of this.files)
      file.isOnStack = !this.takesAlong(file) && (file === crossed || (!isUndo && others.includes(file)));
  }

  /** After a failure, brings back whatever has crossed to the other side. */
  async restore(): Promise<void> {
    const isAfter = this.side === "after";
    if (this.areMoved !== isAfter) await this.move(isAfter ? this.moves : reversed(this.moves), this.side);
    for (const file of this.edited.filter(({ side }) => side === opposite(this.side)))
      await this.put(this.side, file);
  }

  /** It saves without a look at `isDirty`, of which an extension learns only after the edit. */
  private async put(side: Side, file: ChangedFile): Promise<void> {
    const [document, text] = [await this.open(file), await this.textAt(side, file)];
    file.side = side;
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    if (text !== document.getText() && !(await vscode.workspace.applyEdit(edit)))
      throw new UserError(`The editor could not edit ${shown(document.uri)}.`);
    await save(document);
  }

  get edited(): ChangedFile[] {
    return this.files.filter(({ before, after }) => before !== after);
  }

  private async open({ uri }: ChangedFile): Promise<vscode.TextDocument> {
    return vscode.workspace.openTextDocument(this.areMoved ? moved(uri, this.moves) : uri);
  }

  private async textAt(side: Side, file: ChangedFile): Promise<string> {
    const document = await this.open(file);
    const text = broughtTo(side, document.getText(), file);
    if (text === undefined)
      throw new UserError(`The same lines of ${shown(document.uri)} have changed since.`);
    return text;
  }

  private async move(moves: Move[], side: Side): Promise<void> {
    const active = vscode.window.activeTextEditor?.document.uri;
    const edit = new vscode.WorkspaceEdit();
    for (const move of moves) edit.renameFile(...move);
    if (moves.length > 0 && !(await vscode.workspace.applyEdit(edit)))
      throw new UserError("The editor could not move the files.");
    this.areMoved = side === "after";
    // A file that moves is opened anew without the focus, and the next key would go elsewhere.
    if (active && moved(active, moves) !== active)
      await vscode.window.showTextDocument(moved(active, moves), { preview: false });
    // The move may have made the folder. This removes only an empty one.
    for (const [, to] of this.areMoved ? [] : this.moves)
      await fs.promises.rmdir(path.dirname(to.fsPath)).catch(() => undefined);
  }
}

function requirePossible([from, to]: Move): void {
  if (!fs.existsSync(from.fsPath)) throw new UserError(`${shown(from)} is no longer there.`);
  if (fs.existsSync(to.fsPath) && from.path.toLowerCase() !== to.path.toLowerCase())
    throw new UserError(`There is another ${shown(to)} now.`);
}

function shown(uri: vscode.Uri): string {
  return vscode.workspace.asRelativePath(uri);
}
