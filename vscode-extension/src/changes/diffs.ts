import * as vscode from "vscode";
import type { Proposal } from "./proposal";

const SCHEME = "cskill-review";
type Side = "before" | "after";

/** Shows proposals as diffs. It is a file system, since the editor waits for one when it restores its tabs. */
export class Diffs implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private clock = Date.now();
  private readonly registrations: vscode.Disposable;

  constructor(private readonly proposals: () => Proposal[]) {
    this.registrations = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isReadonly: true, isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.follow(document)),
      vscode.workspace.onDidOpenTextDocument((document) => this.follow(document)),
    );
  }

  /** All its files, or just one. */
  async open(proposal: Proposal, only?: number): Promise<void> {
    const { title, preview } = proposal;
    const changes = preview.files.map(({ uri }, at) => [
      vscode.Uri.parse(uri),
      sideUri(proposal, at, "before"),
      sideUri(proposal, at, "after"),
    ]);
    const at = only ?? (changes.length === 1 ? 0 : undefined);
    if (at === undefined) {
      await vscode.commands.executeCommand("vscode.changes", title, changes);
    } else {
      const label = `${title} (${preview.files[at]?.path ?? ""})`;
      await vscode.commands.executeCommand("vscode.diff", ...(changes[at]?.slice(1) ?? []), label, {
        preview: false,
      });
    }
  }

  /** The API tells nothing of a tab with several diffs but its label, which is the title and a count. */
  shownIn(tab: vscode.Tab | undefined): Proposal | undefined {
    return this.proposals().find(({ title }) => hasTitle(tab, title));
  }

  async close({ title }: Proposal): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => hasTitle(tab, title)));
  }

  /** What would be given up is the text in the editor, where that is unsaved. */
  readFile(uri: vscode.Uri): Uint8Array {
    const [id, at, side] = uri.query.split(" ");
    const file = this.proposals().find((proposal) => proposal.id === id)?.preview.files[Number(at)];
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    const source = sourceOf(file);
    const unsaved = vscode.workspace.textDocuments.find(
      ({ uri, isDirty }) => isDirty && uri.toString() === source,
    );
    return new TextEncoder().encode(
      side === "after" ? file.after : (unsaved?.getText() ?? file.before ?? ""),
    );
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: this.clock, size: this.readFile(uri).length };
  }

  watch = () => vscode.Disposable.from();
  readDirectory = refuse;
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;

  dispose(): void {
    this.registrations.dispose();
  }

  private follow({ uri: edited }: vscode.TextDocument): void {
    for (const proposal of this.proposals()) {
      const at = proposal.preview.files.findIndex((file) => sourceOf(file) === edited.toString());
      if (at < 0) continue;
      this.clock++;
      this.changed.fire([{ type: vscode.FileChangeType.Changed, uri: sideUri(proposal, at, "before") }]);
    }
  }
}

function sourceOf({ uri, movedFrom }: Proposal["preview"]["files"][number]): string {
  return vscode.Uri.parse(movedFrom ?? uri).toString();
}

function sideUri({ id, preview }: Proposal, at: number, side: Side): vscode.Uri {
  const file = preview.files[at];
  const real = vscode.Uri.parse((side === "before" && file?.movedFrom) || (file?.uri ?? ""));
  const path = `/${vscode.workspace.asRelativePath(real).replace(/^\/+/, "")}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: `${id} ${at} ${side}` });
}

function hasTitle(tab: vscode.Tab | undefined, title: string): boolean {
  return tab?.label === title || (tab?.label.startsWith(`${title} (`) ?? false);
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
