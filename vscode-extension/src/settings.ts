import * as vscode from "vscode";
import { namedProgram } from "./server/programs";

/** Named one by one, so that a workspace cannot slip in a key that the manifest does not guard. */
const FORWARDED = [
  "runtime",
  "engine",
  "codeLens",
  "model.url",
  "model.name",
  "model.api",
  "model.editor",
  "model.timeout",
  "model.max-tokens",
  "model.concurrency",
];

export function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("cskill");
}

/** Empty if the setting is unset, or not text at all. */
export function textSetting(key: string): string {
  const value = settings().get(key);
  return typeof value === "string" ? value.trim() : "";
}

export function workspacePaths(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

/** In Restricted Mode the workspace must not supply a program, even through the user's own setting. */
export function programSetting(key: "server.path" | "node" | "python"): string | undefined {
  return namedProgram(textSetting(key), vscode.workspace.isTrusted ? workspacePaths()[0] : undefined);
}

/** The section `cskill` as the server receives it, but for the key. */
export function serverSettings(): Record<string, unknown> {
  return {
    ...Object.fromEntries(FORWARDED.map((key) => [key, settings().get(key)])),
    node: programSetting("node") ?? "",
    python: programSetting("python") ?? "",
  };
}

export function setUserSetting(key: string, value: unknown): Thenable<void> {
  return settings().update(key, value, vscode.ConfigurationTarget.Global);
}
