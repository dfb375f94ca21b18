import * as vscode from "vscode";

const SCHEME = "cskill";

/** Text that exists only in memory, such as a run's result, shown as read-only files. */
export class Documents implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private serial = 0;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => this.texts.get(query),
  });

  /** The name's extension decides the highlighting. */
  add(name: string, text: string): vscode.Uri {
    const query = String(++this.serial);
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
  }

  async close(uri: vscode.Uri): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(
        ({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString(),
      ),
    );
    this.texts.delete(uri.query);
  }

  async open(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.add(name, text));
  }

  dispose(): void {
    this.registration.dispose();
  }
}
