import * as vscode from "vscode";
import { hasMarkerAbove, MARKERS } from "./markers";

/**
 * Calls back once there is a skill to work on. The extension is also activated by opening a file, for the
 * sake of skills outside any workspace folder, and must then neither start nor offer a server without cause.
 */
export function onFirstSkill(callback: () => void): vscode.Disposable {
  const pattern = `**/{${MARKERS.join(",")}}`;
  let waiting = true;
  const found = () => {
    if (!waiting) return;
    waiting = false;
    listeners.dispose();
    callback();
  };
  const search = async () => {
    if ((await vscode.workspace.findFiles(pattern, "**/node_modules/**", 1)).length > 0) found();
  };
  const consider = ({ scheme, fsPath }: vscode.Uri) => {
    if (scheme === "file" && hasMarkerAbove(fsPath)) found();
  };
  const watcher = vscode.workspace.createFileSystemWatcher(pattern, false, true, true);
  const listeners = vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(consider),
    vscode.workspace.onDidOpenTextDocument(({ uri }) => consider(uri)),
    vscode.workspace.onDidChangeWorkspaceFolders(search),
  );
  for (const { uri } of vscode.workspace.textDocuments) consider(uri);
  void search();
  return listeners;
}
