import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { UserError } from "./errors";

const OTHER_SAVE_MS = 5000;
const STEP_MS = 50;

/** Saves the changed files that `wanted` picks; by default all, since a skill may load any. */
export async function saveFiles(wanted: (file: vscode.Uri) => boolean = () => true): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    if (document.isDirty && document.uri.scheme === "file" && wanted(document.uri)) await save(document);
  }
}

export async function save(document: vscode.TextDocument): Promise<void> {
  if (await document.save()) return;
  // A save also answers false if another, such as auto-save, came first or is still under way.
  for (let waited = 0; document.isDirty; waited += STEP_MS) {
    if (waited >= OTHER_SAVE_MS)
      throw new UserError(`${vscode.workspace.asRelativePath(document.uri)} could not be saved.`);
    await pause(STEP_MS);
  }
}
