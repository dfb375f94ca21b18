import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** As in the manifest's activation events. Former names count, since they get a diagnostic. */
const MARKERS = ["cskill.md", "oskill.md", "tskill.md", "cgskill.md", "iskill.md", "SKILL.md", "cskill.toml"];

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

function hasMarkerAbove(file: string): boolean {
  const folder = path.dirname(file);
  if (folder === file || folder.split(path.sep).includes("node_modules")) return false;
  return MARKERS.some((name) => fs.existsSync(path.join(folder, name))) || hasMarkerAbove(folder);
}
