import * as vscode from "vscode";
import {
  CodeAction,
  CodeActionRequest,
  LSPErrorCodes,
  RenameRequest,
  ResponseError,
  WillRenameFilesRequest,
  type RenameFilesParams,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { messageOf, UserError } from "../errors";
import { notify, reportingErrors, setContext } from "../messages";
import { count } from "../text";
import type { Change, ChangedFile } from "./change";
import { opposite, type Side } from "./lines";
import { includes, parseMove, reversed, type Move, type Renamed } from "./move";
import { offerOf, type Offer } from "./offers";

const KEPT = 20;
const COMMANDS = { before: "undo", after: "redo" };

/**
 * Renames and fixes that move files. The editor's own Undo and Redo work on one file, and save nothing. So
 * when they cross such a change in any of its files, this brings the rest of it along.
 */
export class Moves implements vscode.Disposable {
  private offers: Offer[] = [];
  /** The change whose moves the editor is making. */
  private pending: Change | undefined;
  /** The one that was made, undone or redone last is the last. */
  private changes: Change[] = [];
  /** The moves whose edits are taken care of. */
  private underWay: Move[] = [];
  /** The editor announces each move but those of its Undo and Redo. */
  private announced: Move[] = [];
  private takesKeys = false;
  private waiting = 0;
  private queue = Promise.resolve();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onWillRenameFiles((event) => event.waitUntil(this.onWillMove(event.files))),
    vscode.workspace.onDidRenameFiles(({ files }) => this.onMoved(files)),
    vscode.workspace.onDidChangeTextDocument((event) => this.onEdited(event)),
    vscode.window.onDidChangeActiveTextEditor(() => this.offerKeys()),
  );

  /** Is given each of the server's answers. */
  async adapt<Answer>(method: string, params: unknown, answer: Promise<Answer>): Promise<Answer> {
    if (method === CodeActionRequest.method) {
      const actions = ((await answer) ?? []) as unknown[];
      for (const action of actions) if (CodeAction.is(action)) this.offer(action.edit);
    } else if (method === WillRenameFilesRequest.method) {
      const moves = (params as RenameFilesParams).files.map(parseMove);
      const offer = offerOf((await answer) as WorkspaceEdit | undefined, moves);
      this.pending = await offer?.change();
    } else if (method === RenameRequest.method) {
      try {
        // At once, as the files may be edited while a preview is open.
        await this.offer((await answer) as WorkspaceEdit | undefined)?.change();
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
  isOwn(files: Renamed): boolean {
    return this.underWay.some((move) => includes(files, move));
  }

  undoLast(): Promise<void> {
    return this.inTurn(async () => {
      const change = this.changes.findLast(({ side }) => side === "after");
      if (!change) throw new UserError("There is no rename or move to undo.");
      await this.bring(change, "before");
    });
  }

  /** The key of Undo or Redo, in a file whose own history lacks the change, or while one is being made. */
  press(side: Side): Promise<void> {
    return this.inTurn(async () => {
      const change = this.atKey();
      if (change?.side === opposite(side)) await this.bring(change, side);
      else await vscode.commands.executeCommand(COMMANDS[side]);
    });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private offer(edit: WorkspaceEdit | null | undefined): Offer | undefined {
    const offer = offerOf(edit);
    if (offer) this.offers = [offer, ...this.offers.slice(0, 9)];
    return offer;
  }

  private async onWillMove(files: Renamed): Promise<void> {
    this.announced = files.map(({ oldUri, newUri }) => [oldUri, newUri]);
    const offer = !this.isOwn(files) && this.offers.find(({ moves }) => includes(files, moves[0]));
    if (!offer) return;
    this.offers = [];
    this.underWay = offer.moves;
    this.pending = await offer.change();
  }

  private onMoved(files: Renamed): void {
    const wasAnnounced = this.announced.some((move) => includes(files, move));
    this.announced = [];
    this.underWay = this.underWay.filter((move) => !includes(files, move));
    const change = this.changes.findLast(({ moves, areMoved }) =>
      includes(files, (areMoved ? reversed(moves) : moves)[0]),
    );
    if (change && !wasAnnounced) {
      change.areMoved = !change.areMoved;
      const side = change.areMoved ? "after" : "before";
      void this.inTurn(() => this.bring(change, side));
    }
    const { pending } = this;
    if (pending && includes(files, pending.moves[0])) {
      [this.pending, pending.areMoved] = [undefined, true];
      void this.inTurn(() => this.complete(pending));
    }
  }

  private onEdited({ document, reason, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    const crossed = this.changes.flatMap((change) => {
      const [file, side] = [change.fileOf(document), change.crossing(document)];
      // After new typing, Redo means that typing.
      if (file && !reason && this.waiting === 0 && change.side === "before") file.isOnStack = true;
      return file && side && reason ? { change, file, side } : [];
    });
    if (crossed.length > 0) {
      void this.inTurn(async () => {
        // A later key may have taken the file back already.
        const due = crossed.filter(
          ({ change, file, side }) => side !== change.side && file.side !== change.side,
        );
        const { change, file, side } = due.at(-1) ?? {};
        if (change && side) await this.bring(change, side, file);
      });
    }
    this.offerKeys();
  }

  /** One thing at a time, however fast the keys are pressed. */
  private inTurn(work: () => Promise<void>): Promise<void> {
    this.waiting++;
    this.offerKeys();
    return (this.queue = this.queue.then(async () => {
      await reportingErrors(work);
      this.waiting--;
      this.offerKeys();
    }));
  }

  private async complete(change: Change): Promise<void> {
    await this.bring(change, "after");
    const [from, to] = change.moves[0]?.map((uri) => vscode.workspace.asRelativePath(uri)) ?? [];
    const key = process.platform === "darwin" ? "Cmd+Z" : "Ctrl+Z";
    const edits = change.edited.length > 0 ? `, with edits in ${count(change.edited.length, "file")}` : "";
    notify("Information", `${from} is now ${to}${edits}. ${key} undoes the whole change.`, {
      Undo: () => this.inTurn(() => this.bring(change, "before")),
    });
  }

  private async bring(change: Change, side: Side, crossed?: ChangedFile): Promise<void> {
    if (change.side === side) return;
    this.underWay = [...change.moves, ...reversed(change.moves)];
    try {
      await change.bringTo(side, crossed);
      this.changes = [...this.changes.filter((other) => other !== change), change].slice(-KEPT);
    } catch (error) {
      // Half a change would leave the names at odds.
      await change.restore();
      const done = side === "before" ? "undone" : "made";
      throw new UserError(`The rename or move was not ${done}. ${messageOf(error)}`);
    } finally {
      this.underWay = [];
    }
  }

  /** The change that the keys act on in the active file, which is still as that change left it. */
  private atKey(): Change | undefined {
    const document = vscode.window.activeTextEditor?.document;
    if (!document) return undefined;
    const change = this.changes.findLast((one) => one.fileOf(document));
    const file = change?.fileOf(document);
    return change && file && !file.isOnStack && file[change.side] === document.getText() ? change : undefined;
  }

  private offerKeys(): void {
    const takesKeys = this.waiting > 0 || this.atKey() !== undefined;
    if (takesKeys !== this.takesKeys) void setContext("atMove", (this.takesKeys = takesKeys));
  }
}
