import * as vscode from "vscode";
import type { Skill } from "../protocol";

/** Attaches the editor's JavaScript debugger to a waiting run. `stop` is called when the session is over. */
export async function attachDebugger(skill: Skill, url: string, stop: () => void): Promise<void> {
  const folder = vscode.Uri.parse(skill.uri);
  const ended = vscode.debug.onDidTerminateDebugSession(({ configuration, parentSession }) => {
    if (parentSession || configuration.websocketAddress !== url) return;
    ended.dispose();
    stop();
  });
  const attached = await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(folder), {
    type: "node",
    request: "attach",
    name: `Skill ${skill.name}`,
    websocketAddress: url,
    cwd: folder.fsPath,
    continueOnAttach: true,
    autoAttachChildProcesses: false,
    skipFiles: ["<node_internals>/**", "**/cskill/runtime/node_host/**"],
    // The run's output has a panel already.
    internalConsoleOptions: "neverOpen",
  });
  if (!attached) {
    ended.dispose();
    stop();
  }
}
