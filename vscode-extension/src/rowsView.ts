import * as vscode from "vscode";
import { toRange } from "./locations";
import type { Row } from "./rows";
import { Tree } from "./tree";

/** A view whose rows are all replaced at once. */
export class RowsView implements vscode.Disposable {
  private rows: Row[] = [];
  private readonly tree: Tree<Row>;

  constructor(private readonly id: string) {
    this.tree = new Tree<Row>(id, { top: () => this.rows, below: (row) => row.children, item: itemOf });
  }

  show(rows: Row[], description?: string): void {
    this.rows = rows;
    this.tree.view.description = description;
    this.tree.refresh();
  }

  reveal(): void {
    void vscode.commands.executeCommand(`${this.id}.focus`, { preserveFocus: true });
  }

  dispose(): void {
    this.tree.dispose();
  }
}

function itemOf({ label, icon, description, tooltip, children, isExpanded, click }: Row): vscode.TreeItem {
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(label, children.length === 0 ? None : isExpanded ? Expanded : Collapsed);
  const iconPath =
    typeof icon === "string"
      ? new vscode.ThemeIcon(icon)
      : new vscode.ThemeIcon(icon.id, new vscode.ThemeColor(icon.color));
  return Object.assign(item, { description, tooltip, iconPath, command: click && commandOf(click) });
}

function commandOf(click: NonNullable<Row["click"]>): vscode.Command {
  if ("command" in click) return { title: "Open", command: click.command, arguments: click.args };
  const options = click.range ? [{ selection: toRange(click.range) }] : [];
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(click.uri), ...options] };
}
