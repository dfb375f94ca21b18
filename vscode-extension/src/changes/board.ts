import * as vscode from "vscode";
import type { Documents } from "../documents";
import { isInside } from "../locations";
import { setContext } from "../messages";
import { actionRow, FAILED, PASSED, Row } from "../rows";
import { RowsView } from "../rowsView";
import { Diffs } from "./diffs";
import type { Proposal } from "./proposal";
import { proposalRow } from "./rows";

const STORED = "proposals";
const VERSION = 1;

/** What became of the last attempt at a skill or folder. */
export interface Report {
  headline: string;
  name: string;
  rows: Row[];
  icon?: string;
  /** Of a write, the URI of the folder where it was made. */
  wrote?: { folder: string; isMigration: boolean };
  /** Of a failure, the whole story. It opens as a file. */
  failure?: string;
}

/**
 * The Changes view. A notification cannot be taken back, so this holds the one thing that is true of each
 * skill now: a proposal, or a report. Beside that stands its last write, for as long as that can be undone.
 */
export class Board implements vscode.Disposable {
  private proposals: Proposal[];
  private readonly reports = new Map<string, Report & { file?: vscode.Uri }>();
  private readonly view = new RowsView("cskill.changes");
  private readonly diffs = new Diffs(() => this.proposals);
  private readonly listeners = vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(() => this.markActive()),
    vscode.window.tabGroups.onDidChangeTabGroups(() => this.markActive()),
  );

  constructor(
    private readonly memory: vscode.Memento,
    private readonly documents: Documents,
  ) {
    const stored = memory.get<{ version: number; proposals: Proposal[] }>(STORED);
    this.proposals = stored?.version === VERSION ? stored.proposals : [];
    void this.show();
    void this.markActive();
  }

  /** By its id, or else the one in the editor that has the focus. */
  find(id?: unknown): Proposal | undefined {
    if (typeof id === "string") return this.proposals.find((proposal) => proposal.id === id);
    return this.diffs.shownIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  async propose(proposal: Proposal): Promise<void> {
    await this.clear(proposal.subject);
    this.proposals.unshift(proposal);
    await this.show();
    this.view.reveal();
    await this.diffs.open(proposal);
  }

  async openDiff(id: string, file?: number): Promise<void> {
    const proposal = this.find(id);
    if (proposal) await this.diffs.open(proposal, file);
  }

  async report(subject: string, report: Report): Promise<void> {
    const { failure, name, wrote } = report;
    const key = wrote ? `written ${subject}` : subject;
    await this.clear(subject);
    this.reports.delete(key);
    const file = failure === undefined ? undefined : this.documents.add(`${name} failed.txt`, failure);
    this.reports.set(key, { ...report, file });
    await this.show();
    this.view.reveal();
    if (file) await vscode.window.showTextDocument(file);
  }

  async clear(subject: string): Promise<void> {
    const proposal = this.proposals.find((one) => one.subject === subject);
    if (proposal) await this.diffs.close(proposal);
    this.proposals = this.proposals.filter((one) => one !== proposal);
    const file = this.reports.get(subject)?.file;
    if (file) await this.documents.close(file);
    this.reports.delete(subject);
    await this.show();
  }

  /** A report of what was undone no longer holds, and its Undo would take back something else. */
  async clearUndone(files: vscode.Uri[], isMigration: boolean): Promise<void> {
    for (const [subject, { wrote }] of this.reports) {
      if (wrote?.isMigration !== isMigration) continue;
      const folder = vscode.Uri.parse(wrote.folder);
      if (files.some((file) => isInside(file, folder) || isInside(folder, file))) await this.clear(subject);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.diffs, this.listeners).dispose();
  }

  private markActive(): Thenable<unknown> {
    return setContext("reviewing", this.find() !== undefined);
  }

  private async show(): Promise<void> {
    const reports = [...this.reports].reverse().map(([subject, { headline, name, rows, file, icon }]) => {
      const row = new Row(headline, icon ?? (file ? FAILED : PASSED), name);
      const details = file ? [new Row("Show why", "output").opens(file.toString())] : [];
      return row.with([...details, ...rows, actionRow("Dismiss", "close", "dismissReport", subject)]);
    });
    const rows = [...this.proposals.map(proposalRow), ...reports];
    this.view.show(rows);
    await this.memory.update(STORED, { version: VERSION, proposals: this.proposals });
    await setContext("hasChanges", rows.length > 0);
  }
}
