import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { foldersApart, isInside, shownPath, toLocation } from "../locations";
import { setContext } from "../messages";
import type { Skill } from "../protocol";
import { count } from "../text";
import { Tree } from "../tree";
import { hasExamples, menuWords } from "./abilities";
import type { Catalogue } from "./catalogue";
import { rowsBelow, topRows, uriOfRow } from "./grouping";
import { describeState, STATES } from "./states";

const GROUPED = "groupSkills";
const KINDS: Partial<Record<string, string>> = { oskill: "orchestrator", skill: "SKILL.md" };

/** The Skills view: each skill with its state, and the actions that apply to it. */
export class SkillsView implements vscode.Disposable {
  private shown = new Map<string, Skill>();
  /** By URI, the folder that tells a skill from others of its name. */
  private apart = new Map<string, string | undefined>();
  private readonly listener: vscode.Disposable;
  private readonly tree = new Tree<string>("cskill.skills", {
    top: () => (this.isGrouped ? topRows(this.shown) : [...this.shown.keys()]),
    below: (row) => this.below(row),
    item: (row) => this.item(row),
  });

  constructor(
    private readonly catalogue: Catalogue,
    private readonly memory: vscode.Memento,
  ) {
    this.listener = catalogue.onDidChange(() => this.update());
    void setContext("grouped", this.isGrouped);
  }

  async group(grouped: boolean): Promise<void> {
    await this.memory.update(GROUPED, grouped);
    await setContext("grouped", grouped);
    this.tree.refresh();
  }

  dispose(): void {
    vscode.Disposable.from(this.tree, this.listener).dispose();
  }

  private get isGrouped(): boolean {
    return this.memory.get(GROUPED, false);
  }

  private update(): void {
    const { skills, agents } = this.catalogue;
    const before = this.shown;
    // With one skill there is nothing for an agent to choose.
    const choosing = agents.filter(
      (agent) =>
        hasExamples(agent) ||
        skills.filter(({ uri }) => isInside(vscode.Uri.parse(uri), vscode.Uri.parse(agent.uri))).length > 1,
    );
    const sorted = [...choosing, ...skills.toSorted((one, other) => one.name.localeCompare(other.name))];
    this.shown = new Map(sorted.map((skill) => [skill.uri, skill]));
    this.apart = foldersApart(sorted);
    // While the whole view reloads, its rows' buttons do not say whose they are. So avoid that if possible.
    const uris = [...this.shown.keys()];
    const sameRows = !this.isGrouped && isDeepStrictEqual(uris, [...before.keys()]);
    this.tree.refresh(
      sameRows ? uris.filter((uri) => !isDeepStrictEqual(this.shown.get(uri), before.get(uri))) : undefined,
    );

    const value = skills.filter(({ state }) => state === "broken").length;
    this.tree.view.badge = { value, tooltip: count(value, "broken skill") };
    void setContext(
      "hasOrchestrator",
      skills.some(({ plans }) => plans),
    );
    // In an empty view, a message would hide the welcome and its buttons.
    const restricted = !vscode.workspace.isTrusted && skills.length > 0;
    this.tree.view.message = restricted
      ? "Restricted Mode: skills are checked, but not run or generated."
      : undefined;
  }

  private below(row: string): string[] {
    return this.isGrouped ? rowsBelow(this.shown, row) : [];
  }

  private item(row: string): vscode.TreeItem {
    const skill = this.shown.get(uriOfRow(row));
    if (!skill) return new vscode.TreeItem("");
    const { icon, color } = STATES[skill.state];
    const isAgent = skill.kind === "agent";
    const kind = skill.hasCode ? "" : `${KINDS[skill.kind] ?? skill.kind} · `;
    const description = isAgent
      ? `picks among the skills${skill.warnings ? ` · ${count(skill.warnings, "warning")}` : ""}`
      : kind + describeState(skill);
    const item = new vscode.TreeItem(skill.name);
    const isGroup = this.below(row).length > 0;
    // The editor remembers by the id whether a row is expanded.
    item.id = isGroup ? `group ${row}` : row;
    if (isGroup) item.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    item.description = [this.apart.get(skill.uri), description].filter(Boolean).join(" · ");
    item.tooltip = `${shownPath(skill)}\n${description}`;
    item.iconPath = isAgent
      ? new vscode.ThemeIcon("hubot")
      : new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
    item.contextValue = menuWords(skill);
    if (!isAgent || hasExamples(skill))
      item.command = { title: "Open", command: "cskill.ui.openSkill", arguments: [skill] };
    return item;
  }
}

/** Opens a skill at what explains its state, or at its first warning, or else at its code. */
export async function openSkill({ firstProblem, entry, descriptor }: Skill): Promise<void> {
  const problem = firstProblem && toLocation(firstProblem);
  await vscode.window.showTextDocument(problem?.uri ?? vscode.Uri.parse(entry ?? descriptor), {
    selection: problem?.range,
    preserveFocus: true,
  });
}
