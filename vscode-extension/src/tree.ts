import * as vscode from "vscode";

interface Source<T> {
  top(): T[];
  below(row: T): T[];
  item(row: T): vscode.TreeItem;
}

/** A tree view that may be refreshed at any moment, during its first load too. */
export class Tree<T> implements vscode.Disposable {
  readonly view: vscode.TreeView<T>;
  private readonly changed = new vscode.EventEmitter<T[] | undefined>();
  private wasRead = false;

  constructor(id: string, source: Source<T>) {
    this.view = vscode.window.createTreeView<T>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getChildren: (row) => {
          this.wasRead = true;
          return row ? source.below(row) : source.top();
        },
        getTreeItem: (row) => source.item(row),
      },
    });
  }

  /**
   * Of the given rows, or of all. If a refresh reaches the window together with the first rows, VS Code keeps
   * those rows and loses their children. A command's round trip shows that the rows have arrived.
   */
  refresh(rows?: T[]): void {
    if (this.wasRead) void vscode.commands.executeCommand("noop").then(() => this.changed.fire(rows));
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}
