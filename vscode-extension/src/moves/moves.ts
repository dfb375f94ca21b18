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
import { notify } from "../messages";
import type { Change } from "./change";
import type { History } from "./history";
import { includes, parseMove, type Move, type Renamed } from "./move";
import { offerOf, type Offer } from "./offers";

/** Renames and fixes that move files. The editor makes the moves, and then this has the edits made. */
export class Moves implements vscode.Disposable {
  private offers: Offer[] = [];
  /** The moves of the offer that the editor has taken. */
  private taken: Move[] = [];
  /** The change whose moves the editor is making. */
  private pending: Change | undefined;
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onWillRenameFiles((event) => event.waitUntil(this.onWillMove(event.files))),
    vscode.workspace.onDidRenameFiles(({ files }) => this.onMoved(files)),
  );

  constructor(private readonly history: History) {}

  /** Is given each of the server's answers. */
  async adapt<Answer>(method: string, params: unknown, answer: Promise<Answer>): Promise<Answer> {
    if (method === CodeActionRequest.method) {
      const actions = ((await answer) ?? []) as unknown[];
      for (const action of actions) if (CodeAction.is(action)) this.offer(action.edit);
    } else if (method === WillRenameFilesRequest.method) {
      const moves = (params as RenameFilesParams).files.map(parseMove);
      this.pending = await offerOf((await answer) as WorkspaceEdit | undefined, moves)?.change();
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
    return this.history.isMaking(files) || this.taken.some((move) => includes(files, move));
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
    const offer = !this.history.isMaking(files) && this.offers.find(({ moves }) => includes(files, moves[0]));
    if (!offer) return;
    [this.offers, this.taken] = [[], offer.moves];
    this.pending = await offer.change();
  }

  private onMoved(files: Renamed): void {
    const { pending } = this;
    if (!pending || !includes(files, pending.moves[0])) return;
    [this.pending, this.taken] = [undefined, []];
    this.history.add(pending);
  }
}
