import * as vscode from "vscode";
import { UserError } from "./messages";

/** Saves the changed files that `wanted` picks; by default all, since a skill may load any. */
export async function saveFiles(wanted: (file: vscode.Uri) => boolean = () => true): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const { uri, isDirty } = document;
    // A save also answers false if something else, such as auto-save, came first.
    if (isDirty && uri.scheme === "file" && wanted(uri) && !(await document.save()) && document.isDirty) {
      throw new UserError(
        `${vscode.workspace.asRelativePath(uri)} could not be saved, so nothing was started.`,
      );
    }
  }
}
