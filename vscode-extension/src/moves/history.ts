import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { notify, reportingErrors, setContext } from "../messages";
import { count } from "../text";
import type { Change, ChangedFile } from "./change";
import type { Side } from "./lines";
import { includes, isSame, reversed, type Move, type Renamed } from "./move";

const KEPT = 20;
const COMMANDS = { before: "undo", after: "redo" };

/** The key of Undo or Redo, as the manifest passes it. */
export interface Key {
  side: Side;
  inExplorer?: true;
}

/**
 * The changes that moved files. The editor's own Undo and Redo work on one file, and save nothing. So when
 * they cross such a change in any of its files, this brings the rest of it along.
 */
export class History implements vscode.Disposable {
  /** The one that was made, undone or redone last is the last. */
  private changes: Change[] = [];
  /** Until another file is made, moved or deleted, the Explorer's Undo means this one. */
  private latest: Change | undefined;
  private underWay: Move[] = [];
  /** The editor announces each move but those of its Undo and Redo. */
  private announced: Move[] = [];
  /** What the editor has begun, and must be finished before anything else. */
  private readonly due: (() => Promise<void>)[] = [];
  private queue = Promise.resolve();
  private waiting = 0;
  private keys: "everywhere" | "inFile" | undefined;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onWillRenameFiles(({ files }) => {
      this.announced = files.map(({ oldUri, newUri }) => [oldUri, newUri]);
    }),
    vscode.workspace.onDidRenameFiles(({ files }) => this.onMoved(files)),
    vscode.workspace.onDidCreateFiles(() => this.setLatest(undefined)),
    vscode.workspace.onDidDeleteFiles(() => this.setLatest(undefined)),
    vscode.workspace.onDidChangeTextDocument((event) => this.onEdited(event)),
    vscode.window.onDidChangeActiveTextEditor(() => this.offerKeys()),
  );

  /** Completes a change whose moves the editor has just made. */
  add(change: Change): void {
    change.areMoved = true;
    this.finish(async () => {
      await this.bring(change, "after");
      const [from, to] = change.moves[0]?.map((uri) => vscode.workspace.asRelativePath(uri)) ?? [];
      const edits = change.edited.length > 0 ? `, with edits in ${count(change.edited.length, "file")}` : "";
      const key = process.platform === "darwin" ? "Cmd+Z" : "Ctrl+Z";
      notify("Information", `${from} is now ${to}${edits}. ${key} undoes the whole change.`, {
        Undo: () => this.inTurn(() => this.bring(change, "before")),
      });
    });
  }

  isMaking(files: Renamed): boolean {
    return this.underWay.some((move) => includes(files, move));
  }

  undoLast(): Promise<void> {
    return this.inTurn(async () => {
      const change = this.changes.findLast(({ side }) => side === "after");
      if (!change) throw new UserError("There is no rename or move to undo.");
      await this.bring(change, "before");
    });
  }

  /** Where the editor's own history lacks the change, or would go on moving while texts are being changed. */
  press({ side, inExplorer }: Key): Promise<void> {
    return this.inTurn(async () => {
      const { change, file, document } = this.active() ?? {};
      const isAtChange =
        !inExplorer && change && !file?.isOnStack && file?.[change.side] === document?.getText();
      const meant = inExplorer ? this.latest : isAtChange ? change : undefined;
      if (meant && meant.side !== side) return this.bring(meant, side);
      // In a file that has itself moved back, the editor would undo that move.
      const isSpent =
        isAtChange && side === "before" && change.moves.some(([from]) => isSame(from, file?.uri));
      if (!isSpent) await vscode.commands.executeCommand(COMMANDS[side]);
    });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private onMoved(files: Renamed): void {
    const wasAnnounced = this.announced.some((move) => includes(files, move));
    this.announced = [];
    if (!this.isMaking(files)) this.setLatest(undefined);
    const change = this.changes.findLast(({ moves, areMoved }) =>
      includes(files, (areMoved ? reversed(moves) : moves)[0]),
    );
    if (!change || wasAnnounced) return;
    change.areMoved = !change.areMoved;
    const side = change.areMoved ? "after" : "before";
    this.finish(() => this.bring(change, side));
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
      this.finish(async () => {
        // A later key may have taken the file back already.
        const still = crossed.findLast(
          ({ change, file, side }) => side !== change.side && file.side !== change.side,
        );
        if (still) await this.bring(still.change, still.side, still.file);
      });
    }
    this.offerKeys();
  }

  private finish(work: () => Promise<void>): void {
    this.due.push(work);
    void this.inTurn(() => Promise.resolve());
  }

  /** One thing at a time, however fast the keys are pressed. */
  private inTurn(work: () => Promise<void>): Promise<void> {
    this.waiting++;
    this.offerKeys();
    return (this.queue = this.queue.then(async () => {
      while (this.due.length > 0) await reportingErrors(() => this.due.shift()?.());
      await reportingErrors(work);
      this.waiting--;
      this.offerKeys();
    }));
  }

  private async bring(change: Change, side: Side, crossed?: ChangedFile): Promise<void> {
    if (change.side === side) return;
    this.underWay = [...change.moves, ...reversed(change.moves)];
    try {
      await change.bringTo(side, crossed);
      this.changes = [...this.changes.filter((other) => other !== change), change].slice(-KEPT);
      this.setLatest(change);
    } catch (error) {
      // Half a change would leave the names at odds.
      await change.restore();
      throw new UserError(
        `The rename or move was not ${side === "before" ? "undone" : "made"}. ${messageOf(error)}`,
      );
    } finally {
      this.underWay = [];
    }
  }

  /** The active file, with the latest change that it is part of. */
  private active(): { change: Change; file: ChangedFile; document: vscode.TextDocument } | undefined {
    const document = vscode.window.activeTextEditor?.document;
    const change = document && this.changes.findLast((one) => one.fileOf(document));
    const file = document && change?.fileOf(document);
    return document && change && file && { change, file, document };
  }

  private setLatest(change: Change | undefined): void {
    if (change !== this.latest) void setContext("moveIsLatest", (this.latest = change) !== undefined);
  }

  /** While a file moves its editor has no focus, and the key would reach the editor's own history. */
  private offerKeys(): void {
    const { file, document } = this.active() ?? {};
    // Next to a change every key comes here. One left to the editor could overtake one that is on its way.
    const isOurs =
      file && document && (!file.isOnStack || [file.before, file.after].includes(document.getText()));
    const inFile = isOurs ? "inFile" : undefined;
    const keys = this.waiting > 0 ? "everywhere" : inFile;
    if (keys !== this.keys) void setContext("moveKeys", (this.keys = keys));
  }
}
