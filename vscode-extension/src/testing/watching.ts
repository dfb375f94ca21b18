import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { FileChangeType, type FileEvent } from "vscode-languageclient/node";

const QUIET_MS = 200;
const IGNORED = /\/(\.git|node_modules|__pycache__)(\/|$)/;

/** Calls `round` at once, and then with the changes since the round before. Rounds never overlap. */
export async function watchFiles(
  token: vscode.CancellationToken,
  round: (changes?: FileEvent[]) => Promise<void>,
): Promise<void> {
  const changes: FileEvent[] = [];
  let wake: () => void = () => undefined;
  const note = (type: FileChangeType) => (uri: vscode.Uri) => {
    if (uri.scheme !== "file" || IGNORED.test(uri.path)) return;
    changes.push({ uri: uri.toString(), type });
    wake();
  };
  const watcher = vscode.workspace.createFileSystemWatcher("**/*");
  const listeners = vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(note(FileChangeType.Created)),
    watcher.onDidChange(note(FileChangeType.Changed)),
    watcher.onDidDelete(note(FileChangeType.Deleted)),
    token.onCancellationRequested(() => wake()),
  );
  const isOver = () => token.isCancellationRequested;
  await round();
  while (!isOver()) {
    if (changes.length === 0) await new Promise<void>((resolve) => (wake = resolve));
    await setTimeout(QUIET_MS);
    if (!isOver()) await round(changes.splice(0));
  }
  listeners.dispose();
}
