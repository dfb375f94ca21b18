import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { chooseWorkspaceFolder, isInside, nameOf, shownPath } from "../locations";
import { requireTrust } from "../messages";
import { actionRow } from "../rows";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { count } from "../text";
import type { Board } from "./board";
import { folderOfMigration, migrationSubject, type Proposal } from "./proposal";
import { factRows, manualRows, noteRows } from "./rows";

/** Brings the skills in a folder up to the latest library, as a proposal. */
export class Migrator {
  constructor(
    private readonly executor: Executor,
    private readonly board: Board,
  ) {}

  /** By default, a whole workspace folder. */
  async migrate(given: vscode.Uri | undefined): Promise<void> {
    requireTrust("migrate");
    const folder = (given ?? (await chooseWorkspaceFolder("migrate"))).toString();
    await saveFiles((file) => isInside(file, vscode.Uri.parse(folder)));
    const { preview, manual, evidence, notes } = await this.executor.executeWithProgress(
      "Working out the migration",
      "cskill.migrate",
      { folder, dryRun: true },
    );
    const name = nameOf(folder);
    if (!preview)
      return this.board.report(migrationSubject(folder), {
        headline: "Nothing to rewrite",
        name,
        rows: [...factRows(evidence), ...noteRows(notes), ...manualRows(manual)],
      });
    const title = `Migration of ${shownPath({ uri: folder })}`;
    await this.board.propose({
      id: randomUUID(),
      kind: "migration",
      subject: migrationSubject(folder),
      name,
      title,
      preview,
      manual,
      facts: evidence,
      warnings: [],
      notes,
    });
  }

  async accept({ subject, name, preview, facts, manual }: Proposal): Promise<void> {
    const folder = folderOfMigration(subject);
    // The examples have run on these very changes.
    const { changed, notes } = await this.executor.execute("cskill.migrate", {
      folder,
      preview: preview.id,
      runExamples: false,
    });
    const rows = [
      actionRow("Undo", "discard", "undoMigration", folder),
      ...factRows(facts),
      ...noteRows(notes),
      ...manualRows(manual),
    ];
    await this.board.report(subject, {
      headline: `Migrated ${count(changed.length, "file")}`,
      name,
      rows,
      wrote: { folder, isMigration: true },
    });
  }

  async reject({ subject }: Proposal): Promise<void> {
    await this.board.clear(subject);
  }
}
