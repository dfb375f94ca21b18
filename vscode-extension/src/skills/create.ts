import * as vscode from "vscode";
import { UserError } from "../errors";
import { isInside, shownPath } from "../locations";
import { command } from "../messages";
import type { SkillForm } from "../protocol";
import type { Executor } from "../server/execute";
import { refusalText, withoutIcons } from "../text";
import type { Catalogue } from "./catalogue";

const title = "New Skill";

const FORMS: (vscode.QuickPickItem & { form: SkillForm })[] = [
  { form: "javascript", label: "JavaScript", detail: "Write the code yourself" },
  { form: "spec", label: "From a spec", detail: "Describe the code, and let a model write it" },
  { form: "python", label: "Python", detail: "Runs on cskill's own runtime only" },
];

export async function newSkill(executor: Executor, catalogue: Catalogue): Promise<void> {
  const folder = await chooseFolder(catalogue);
  if (!folder) return;
  const name = await vscode.window.showInputBox({
    title,
    prompt: "The skill's name, by which agents call it",
    placeHolder: "summarise-ticket",
    ignoreFocusOut: true,
    validateInput: (name) =>
      /^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?$/.test(name)
        ? executor.execute("cskill.new", { name, folder, dryRun: true }).then(() => undefined, refusalText)
        : "Use a-z, 0-9 and _, with - between words.",
  });
  const picked =
    name && (await vscode.window.showQuickPick(FORMS, { title, placeHolder: "How will you write it?" }));
  if (!picked) return;
  const { open } = await executor.execute("cskill.new", {
    name,
    folder,
    form: picked.form,
  });
  await vscode.window.showTextDocument(vscode.Uri.parse(open), { preview: false });
}

/** Each `skills` folder that is in use, and a new one in each workspace folder that has none. */
async function chooseFolder(catalogue: Catalogue): Promise<string | undefined> {
  const roots = vscode.workspace.workspaceFolders ?? [];
  if (roots.length === 0) {
    throw new UserError("Open a folder to create a skill in.", {
      "Open Folder": command("vscode.openFolder"),
    });
  }
  await catalogue.connect();
  const choices = roots.flatMap(({ uri: root }) => {
    const used = catalogue.agents.filter(({ uri }) => isInside(vscode.Uri.parse(uri), root));
    const fresh = { uri: vscode.Uri.joinPath(root, "skills").toString() };
    return used.length > 0
      ? used.map((agent) => ({ folder: agent.uri, label: withoutIcons(shownPath(agent)) }))
      : [{ folder: root.toString(), label: withoutIcons(shownPath(fresh)) }];
  });
  const placeHolder = "Which folder should hold it?";
  return (
    choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices, { title, placeHolder })
  )?.folder;
}
