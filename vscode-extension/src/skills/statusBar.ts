import * as vscode from "vscode";
import { setContext } from "../messages";
import type { Server } from "../server/server";
import { count, withoutIcons } from "../text";
import { canDebug, canRun } from "./abilities";
import type { Catalogue } from "./catalogue";
import { STATES } from "./states";

const TROUBLE = {
  missing: ["$(warning) Code Skills: no server", "statusBarItem.warningBackground"],
  failed: ["$(error) Code Skills: server stopped", "statusBarItem.errorBackground"],
} as const;

/** Shows the server's trouble, else the open skill's state, else the workspace's. It leads to the view. */
export function createStatusBar(server: Server, catalogue: Catalogue): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Code Skills";
  item.command = "cskill.skills.focus";

  const update = () => {
    const { state } = server;
    const active = catalogue.at(vscode.window.activeTextEditor?.document.uri);
    void setContext("inSkill", active !== undefined && canRun(active));
    void setContext("inDebuggable", active !== undefined && canDebug(active));
    item.backgroundColor = undefined;
    item.tooltip = undefined;
    if (state === "idle") return;
    if (state === "starting") {
      item.text = "$(loading~spin) Code Skills";
    } else if (state === "running") {
      const { skills } = catalogue;
      const broken = skills.filter((skill) => skill.state === "broken").length;
      const total = count(skills.length, "skill") + (broken ? `, ${broken} broken` : "");
      item.text =
        active && active.kind !== "agent"
          ? `$(${STATES[active.state].icon}) ${withoutIcons(active.name)}: ${STATES[active.state].label}`
          : `$(zap) ${total}`;
      const restricted = vscode.workspace.isTrusted ? "" : "\nRestricted Mode: run and generate are off";
      item.tooltip = `${total}\n${server.description}${restricted}`;
    } else {
      const [text, color] = TROUBLE[state];
      item.text = text;
      item.backgroundColor = new vscode.ThemeColor(color);
    }
    item.show();
  };
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(update),
    catalogue.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}
