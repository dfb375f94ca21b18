import * as vscode from "vscode";
import { oneLine } from "./messages";
import { Tree } from "./tree";

export const FAILED = new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed"));
export const PASSED = new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed"));

type Icon = string | vscode.ThemeIcon;

export class Row extends vscode.TreeItem {
  children: Row[] = [];

  constructor(label: string, icon: Icon, description?: string) {
    super(label);
    this.iconPath = typeof icon === "string" ? new vscode.ThemeIcon(icon) : icon;
    this.description = description;
  }

  with(children: Row[], expanded = true): this {
    this.children = children;
    if (children.length > 0)
      this.collapsibleState = vscode.TreeItemCollapsibleState[expanded ? "Expanded" : "Collapsed"];
    return this;
  }

  does(command: string, ...args: unknown[]): this {
    this.command = { title: "Open", command, arguments: args };
    return this;
  }
}

/** A row that shows the start of a text, and opens all of it. */
export function textRow(label: string, icon: Icon, text: string, extension = "txt"): Row {
  const row = new Row(label, icon, oneLine(text) || "(empty)");
  row.tooltip = text.slice(0, 2000);
  return row.does("cskill.ui.openText", `${label}.${extension}`, text);
}

export function placeRow(
  label: string,
  icon: Icon,
  description: string,
  { uri, range }: vscode.Location,
): Row {
  const row = new Row(label, icon, description);
  row.tooltip = `${label}\n${description}`;
  return row.does("vscode.open", uri, { selection: range });
}

/** A view's own buttons show only under the mouse, where a new user would not find them. */
export function actionRow(title: string, icon: string, name: string, ...args: unknown[]): Row {
  const colored = new vscode.ThemeIcon(icon, new vscode.ThemeColor("textLink.foreground"));
  return new Row(title, colored).does(`cskill.ui.${name}`, ...args);
}

/** A view whose rows are all replaced at once. */
export class RowsView implements vscode.Disposable {
  private rows: Row[] = [];
  private readonly tree: Tree<Row>;

  constructor(private readonly id: string) {
    this.tree = new Tree<Row>(id, { top: () => this.rows, below: (row) => row.children, item: (row) => row });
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
