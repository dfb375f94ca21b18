import * as vscode from "vscode";
import { UserError } from "../errors";
import { chooseWorkspaceFolder, nameOf } from "../locations";
import { requireTrust } from "../messages";
import type { Skill, Undone, UndoReply } from "../protocol";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import type { Board } from "./board";
import { migrationSubject } from "./proposal";
import { keptRows, withConsent } from "./replacing";
import { noteRows, undoneReport } from "./rows";

/** Takes back a change that the server made: the latest of all, or the latest of one sort. */
export class Undo {
  constructor(
    private readonly executor: Executor,
    private readonly board: Board,
  ) {}

  /** In one skill, or else in a workspace folder. */
  async latest(skill?: string): Promise<void> {
    requireTrust("restore");
    const own = skill === undefined ? undefined : vscode.Uri.parse(skill);
    const root = own
      ? (vscode.workspace.getWorkspaceFolder(own)?.uri ?? own)
      : await chooseWorkspaceFolder("restore");
    const folder = root.toString();
    const reply = await withConsent((consent) =>
      this.executor.execute("cskill.undo", { ...(skill === undefined ? { folder } : { skill }), ...consent }),
    );
    const files = reply.restored.map((path) => vscode.Uri.joinPath(root, path));
    await this.board.clearUndone(files, reply.command === "migrate");
    await this.report(`undo ${folder}`, `cskill ${reply.command}`, reply);
  }

  async generation({ uri, name }: Skill): Promise<void> {
    const { skills, ...reply } = await withConsent((consent) =>
      this.executor.execute("cskill.undoGenerate", { skill: uri, ...consent }),
    );
    const files = reply.restored.map((path) => vscode.Uri.joinPath(vscode.Uri.parse(uri), path));
    await this.board.clearUndone(files, false);
    await this.report(uri, name, { ...skills[0], ...reply });
  }

  async migration(given: string | undefined): Promise<void> {
    const folder = given ?? (await chooseWorkspaceFolder("restore")).toString();
    // The server refuses to undo over a change, and must see every one.
    await saveFiles();
    const { changed, removed = [] } = await this.executor.execute("cskill.migrate", { folder, undo: true });
    await this.board.clearUndone([vscode.Uri.parse(folder)], true);
    await this.report(migrationSubject(folder), nameOf(folder), { restored: changed, removed });
  }

  private async report(subject: string, name: string, undone: Undone & Partial<UndoReply>): Promise<void> {
    const { error, givenUp = [], notes = [] } = undone;
    if (error) throw new UserError(`${name}: ${error}`);
    const { headline, rows } = undoneReport(undone);
    await this.board.report(subject, {
      headline,
      name,
      rows: [...rows, ...keptRows(givenUp), ...noteRows(notes)],
    });
  }
}
