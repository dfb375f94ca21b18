import * as path from "node:path";
import * as vscode from "vscode";
import { reportingErrors } from "../messages";
import type { Inspector, Skill } from "../protocol";
import { Relay } from "./relay";

/** What the debugger's Stop and Restart do to the run. */
export interface Controls {
  stop: () => void;
  restart: () => Promise<void>;
}

/** Attaches the editor's JavaScript debugger to a waiting run. */
export async function attachDebugger(
  skill: Skill,
  { url, scratch }: Inspector,
  controls: Controls,
  testRun?: vscode.TestRun,
): Promise<void> {
  const folder = vscode.Uri.parse(skill.uri);
  // Breakpoints are set in the project's files, and the code runs from their copies.
  const { root } = path.parse(folder.fsPath);
  const roots = scratch ? { localRoot: root, remoteRoot: path.join(scratch, root.replace(":", "")) } : {};
  const relay = await Relay.to(url, controls.stop);
  const isOurs = ({ configuration }: vscode.DebugSession) => configuration.websocketAddress === relay.url;
  let restarts = false;
  const listeners = vscode.Disposable.from(
    vscode.debug.registerDebugAdapterTrackerFactory("*", {
      createDebugAdapterTracker: (session) => ({
        onWillReceiveMessage: ({ command }: { command?: string }) => {
          const top = session.parentSession ?? session;
          if (!isOurs(top)) return;
          // Stop kills the process, which a test would take for one failed example, and go on.
          if (command === "terminate" || command === "disconnect") relay.abandon();
          if (command !== "restart") return;
          // By itself, the debugger would only attach again to the same process.
          restarts = true;
          relay.abandon();
          void vscode.debug.stopDebugging(top);
        },
      }),
    }),
    vscode.debug.onDidTerminateDebugSession((session) => {
      if (session.parentSession || !isOurs(session)) return;
      listeners.dispose();
      relay.abandon();
      if (restarts) void reportingErrors(controls.restart);
    }),
  );
  const attached = await vscode.debug.startDebugging(
    vscode.workspace.getWorkspaceFolder(folder),
    {
      type: "node",
      request: "attach",
      name: `Skill ${skill.name}`,
      websocketAddress: relay.url,
      cwd: folder.fsPath,
      ...roots,
      continueOnAttach: true,
      autoAttachChildProcesses: false,
      skipFiles: ["<node_internals>/**", "**/cskill/execution/node_child/**"],
      // The run's output has a panel already.
      internalConsoleOptions: "neverOpen",
    },
    { testRun },
  );
  if (!attached) {
    listeners.dispose();
    relay.abandon();
  }
}
