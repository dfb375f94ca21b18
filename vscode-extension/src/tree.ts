import * as vscode from "vscode";
import { Refreshes } from "./refreshing";

interface Source<T> {
  top(): T[];
  below(row: T): T[];
  item(row: T): vscode.TreeItem;
}

/** A tree view that may be refreshed at any moment, during its first load too. */
export class Tree<T> implements vscode.Disposable {
  readonly view: vscode.TreeView<T>;
  private readonly changed = new vscode.EventEmitter<T[] | undefined>();
  private readonly refreshes = new Refreshes<T>(
    () => vscode.commands.executeCommand("noop"),
    (rows) => this.changed.fire(rows),
  );

  constructor(id: string, source: Source<T>) {
    this.view = vscode.window.createTreeView<T>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getChildren: (row) => {
          this.refreshes.wasRead = true;
          return row ? source.below(row) : source.top();
        },
        getTreeItem: (row) => source.item(row),
      },
    });
  }

  /** Of the given rows, or of all. */
  refresh(rows?: T[]): void {
    void this.refreshes.request(rows);
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}
