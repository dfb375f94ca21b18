import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { isInside, shownPath } from "../locations";
import { count } from "../messages";
import type { Skill } from "../protocol";
import type { Catalogue } from "./catalogue";
import { describeState, STATES } from "./states";

/** The Skills view: each skill with its state, and the actions that apply to it. A row is a skill's URI. */
export function createSkillsView(catalogue: Catalogue): vscode.Disposable {
  let shown = new Map<string, Skill>();
  let repeated = new Set<string>();
  const changed = new vscode.EventEmitter<string[] | undefined>();
  const view = vscode.window.createTreeView<string>("cskill.skills", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: () => [...shown.keys()],
      getTreeItem: (uri) => {
        const skill = shown.get(uri);
        return skill ? row(skill, repeated.has(skill.name)) : new vscode.TreeItem("");
      },
    },
  });
  const listener = catalogue.onDidChange(() => {
    const before = shown;
    const sorted = catalogue.skills.toSorted((one, other) => one.name.localeCompare(other.name));
    shown = new Map(sorted.map((skill) => [skill.uri, skill]));
    repeated = new Set(sorted.map(({ name }) => name).filter((name, at) => name === sorted[at + 1]?.name));
    // While the whole view reloads, its rows' buttons do not say whose they are. So avoid that if possible.
    const uris = [...shown.keys()];
    const sameRows = isDeepStrictEqual(uris, [...before.keys()]);
    changed.fire(
      sameRows ? uris.filter((uri) => !isDeepStrictEqual(shown.get(uri), before.get(uri))) : undefined,
    );

    const value = catalogue.skills.filter(({ state }) => state === "broken").length;
    view.badge = { value, tooltip: count(value, "broken skill") };
    // In an empty view, a message would hide the welcome and its buttons.
    const restricted = !vscode.workspace.isTrusted && catalogue.skills.length > 0;
    view.message = restricted ? "Restricted Mode: skills are checked, but not run or generated." : undefined;
  });
  return vscode.Disposable.from(view, changed, listener);
}

function row(skill: Skill, hasNamesake: boolean): vscode.TreeItem {
  const { icon, color } = STATES[skill.state];
  const runs = skill.kind === "cskill";
  const description = runs ? describeState(skill) : `${skill.kind} · ${describeState(skill)}`;
  // The manifest's menus match these words.
  const traits = [
    skill.entry && "entry",
    skill.entry?.endsWith("js") && "debuggable",
    skill.specs && "specs",
    skill.examples.length && "examples",
  ];
  const item = new vscode.TreeItem(skill.name);
  item.id = skill.uri;
  item.description = hasNamesake ? `${description} · ${shownPath(skill)}` : description;
  item.tooltip = `${shownPath(skill)}\n${description}`;
  item.iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(color));
  item.contextValue = runs ? traits.filter(Boolean).join(" ") : undefined;
  item.command = { title: "Open", command: "cskill.ui.openSkill", arguments: [skill] };
  return item;
}

/** Opens a broken skill at its first error, and any other at its code. */
export async function openSkill(skill: Skill): Promise<void> {
  const folder = vscode.Uri.parse(skill.uri);
  const [error] = vscode.languages
    .getDiagnostics()
    .filter(([uri]) => isInside(uri, folder))
    .flatMap(([uri, all]) =>
      all
        .filter(({ source, severity }) => source === "cskill" && severity === vscode.DiagnosticSeverity.Error)
        .map(({ range }) => ({ uri, range })),
    );
  await vscode.window.showTextDocument(error?.uri ?? vscode.Uri.parse(skill.entry ?? skill.descriptor), {
    selection: error?.range,
    preserveFocus: true,
  });
}
