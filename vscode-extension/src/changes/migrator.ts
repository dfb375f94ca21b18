import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { isInside, shownPath } from "../locations";
import { requireTrust } from "../messages";
import { actionRow } from "../rows";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { count } from "../text";
import type { Board } from "./board";
import type { Proposal } from "./proposal";
import { manualRows } from "./rows";

/** Brings the skills in a folder up to the latest library, as a proposal. */
export class Migrator {
  constructor(
    private readonly executor: Executor,
    private readonly board: Board,
  ) {}

  /** By default, a whole workspace folder. */
  async migrate(given: vscode.Uri | undefined): Promise<void> {
    requireTrust("migrate");
    const folder = (given ?? (await workspaceFolder())).toString();
    await saveFiles((file) => isInside(file, vscode.Uri.parse(folder)));
    const { preview, manual } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Working out the migration" },
      () => this.executor.execute("cskill.migrate", { folder, dryRun: true }),
    );
    const name = nameOf(folder);
    if (!preview)
      return this.board.report(keyOf(folder), {
        headline: "Nothing to rewrite",
        name,
        rows: manualRows(manual),
      });
    const title = `Migration of ${shownPath({ uri: folder })}`;
    await this.board.propose({
      id: randomUUID(),
      kind: "migration",
      subject: keyOf(folder),
      name,
      title,
      preview,
      manual,
      facts: [],
      warnings: [],
      notes: [],
    });
  }

  async accept({ subject, name, preview }: Proposal): Promise<void> {
    const folder = folderOf(subject);
    const { changed, manual } = await this.executor.execute("cskill.migrate", {
      folder,
      preview: preview.id,
    });
    const rows = [actionRow("Undo", "discard", "undoMigration", folder), ...manualRows(manual)];
    await this.board.report(subject, { headline: `Migrated ${count(changed.length, "file")}`, name, rows });
  }

  async reject({ subject }: Proposal): Promise<void> {
    await this.board.clear(subject);
  }

  async undo(given: string | undefined): Promise<void> {
    const folder = given ?? (await workspaceFolder()).toString();
    // The server refuses to undo over a change, and must see every one.
    await saveFiles();
    const { changed } = await this.executor.execute("cskill.migrate", { folder, undo: true });
    await this.board.report(keyOf(folder), {
      headline: `Restored ${count(changed.length, "file")}`,
      name: nameOf(folder),
      rows: [],
    });
  }
}

/** A skill's migration stands beside its new code, and does not take its place. */
const PREFIX = "migration ";

function keyOf(folder: string): string {
  return PREFIX + folder;
}

function folderOf(key: string): string {
  return key.slice(PREFIX.length);
}

function nameOf(folder: string): string {
  return path.basename(vscode.Uri.parse(folder).fsPath);
}

async function workspaceFolder(): Promise<vscode.Uri> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new UserError("Open a folder to migrate its skills.");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  if (!folder) throw new vscode.CancellationError();
  return folder.uri;
}
