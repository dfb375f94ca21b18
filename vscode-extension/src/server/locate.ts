import * as path from "node:path";
import * as vscode from "vscode";
import { UserError } from "../errors";
import { command } from "../messages";
import { programSetting, settings, workspacePaths } from "../settings";
import type { BundledServer } from "./bundled";
import { inEnvironment, isProgram, onPath, programFile } from "./programs";

const PROJECT_ENVIRONMENTS = [".venv", "venv", "env"];

export interface ServerProgram {
  path: string;
  /** Where it was found, in words for the user. */
  origin: string;
}

export const openServerSettings = command("workbench.action.openSettings", "cskill.server");

export function locateServer(bundled: BundledServer): ServerProgram | undefined {
  const own = found(bundled.program, "the extension");
  if (settings().get("server.useBundled")) return own;
  return fromSetting() ?? fromProject() ?? found(onPath("cskill")[0], "PATH") ?? own;
}

function found(program: string | undefined, origin: string): ServerProgram | undefined {
  return program ? { path: program, origin } : undefined;
}

function fromSetting(): ServerProgram | undefined {
  const named = programSetting("server.path");
  if (!named) return undefined;
  const program = path.isAbsolute(named) ? [named, programFile(named)].find(isProgram) : onPath(named)[0];
  if (!program) {
    throw new UserError(`The setting cskill.server.path names ${named}, which is not a program.`, {
      "Open Settings": openServerSettings,
    });
  }
  return found(program, "the setting cskill.server.path");
}

function fromProject(): ServerProgram | undefined {
  if (!vscode.workspace.isTrusted) return undefined;
  const programs = workspacePaths().flatMap((folder) =>
    PROJECT_ENVIRONMENTS.map((name) => inEnvironment(path.join(folder, name), "cskill")),
  );
  return found(programs.find(isProgram), "the project's environment");
}
