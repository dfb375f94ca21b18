import * as vscode from "vscode";

/** Button titles, and what each does. */
export type Actions = Record<string, () => unknown>;

/** A failure that is the user's to fix, with the buttons that lead out of it. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly actions: Actions = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function oneLine(text: string, limit = 200): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > limit ? `${line.slice(0, limit)}…` : line;
}

/** Notifications turn `[text](command:…)` into a link, so a skill's words must not spell one. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** An error as the reason why an input box does not take its text. */
export function refusalText(error: unknown): string {
  return withoutLinks(messageOf(error));
}

/** Quick picks turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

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
