import * as vscode from "vscode";
import { messageOf, UserError, type Actions } from "./errors";
import { withoutLinks } from "./text";

export function command(id: string, ...args: unknown[]): () => Thenable<unknown> {
  return () => vscode.commands.executeCommand(id, ...args);
}

/** Before anything that runs a skill's code or a model, or changes many files. */
export function requireTrust(verb: string): void {
  if (vscode.workspace.isTrusted) return;
  throw new UserError(`Trust this workspace to ${verb} its skills.`, {
    "Manage Workspace Trust": command("workbench.trust.manage"),
  });
}

export const showLog = command("cskill.ui.showLog");

/** Shows a notification and returns at once, since the user may never answer it. */
export function notify(kind: "Information" | "Warning" | "Error", text: string, actions: Actions = {}): void {
  void vscode.window[`show${kind}Message`](withoutLinks(text), ...Object.keys(actions)).then((title) =>
    reportingErrors(() => title && actions[title]?.()),
  );
}

/** Does a user's bidding, and tells them if it fails. */
export async function reportingErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) {
      notify("Error", messageOf(error), error instanceof UserError ? error.actions : {});
    }
  }
}

export function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", `cskill.${key}`, value);
}
