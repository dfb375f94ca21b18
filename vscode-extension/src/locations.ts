import * as path from "node:path";
import * as vscode from "vscode";
import type { Location, Range } from "vscode-languageclient/node";
import { UserError } from "./errors";
import { tellingApart } from "./text";

/** Whether `file` is `folder` or lies under it. */
export function isInside(file: vscode.Uri, folder: vscode.Uri): boolean {
  const relative = path.relative(folder.fsPath, file.fsPath);
  return file.scheme === folder.scheme && relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** A path for people to read. Among several workspace folders, it starts with the name of its own. */
export function shownPath({ uri }: { uri: string }): string {
  const parsed = vscode.Uri.parse(uri);
  const folder = vscode.workspace.getWorkspaceFolder(parsed);
  return folder && isInside(folder.uri, parsed) ? folder.name : vscode.workspace.asRelativePath(parsed);
}

/** By URI, for each skill that has a namesake, the folder that tells it apart. */
export function foldersApart(skills: { uri: string }[]): Map<string, string | undefined> {
  const apart = tellingApart(skills.map((skill) => shownPath(skill).replaceAll("\\", "/")));
  return new Map(skills.map(({ uri }, at) => [uri, apart[at]]));
}

export function nameOf(uri: string): string {
  return path.basename(vscode.Uri.parse(uri).fsPath);
}

/** The only one, or the user's pick. */
export async function chooseWorkspaceFolder(verb: string): Promise<vscode.Uri> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new UserError(`Open a folder to ${verb} its skills.`);
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  if (!folder) throw new vscode.CancellationError();
  return folder.uri;
}

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function toLocation({ uri, range }: Location): vscode.Location {
  return new vscode.Location(vscode.Uri.parse(uri), toRange(range));
}
