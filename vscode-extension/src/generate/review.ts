import * as vscode from "vscode";
import type { Documents } from "../documents";
import type { Preview, Skill } from "../protocol";

/** Generated code that waits for the user's verdict, and the diff that shows it. */
export class Review {
  private readonly title: string;
  private readonly changes: [file: vscode.Uri, before: vscode.Uri, after: vscode.Uri][];

  constructor(
    readonly skill: Skill,
    readonly preview: Preview,
    private readonly documents: Documents,
  ) {
    const [first, ...others] = preview.files;
    this.title = `Generated ${skill.path}/${first && others.length === 0 ? first.path : "src"}`;
    this.changes = preview.files.map(({ uri, path, before, after }) => [
      vscode.Uri.parse(uri),
      documents.add(path, before ?? ""),
      documents.add(path, after),
    ]);
  }

  async open(): Promise<void> {
    const [first, ...others] = this.changes;
    if (first && others.length === 0) {
      await vscode.commands.executeCommand("vscode.diff", first[1], first[2], this.title, { preview: false });
    } else {
      await vscode.commands.executeCommand("vscode.changes", this.title, this.changes);
    }
  }

  /** The API tells nothing of a tab with several diffs but its label, which is the title and a count. */
  isShownIn(tab: vscode.Tab | undefined): boolean {
    return tab?.label.startsWith(this.title) ?? false;
  }

  async close(): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => this.isShownIn(tab)));
    for (const [, before, after] of this.changes) {
      this.documents.remove(before);
      this.documents.remove(after);
    }
  }
}
