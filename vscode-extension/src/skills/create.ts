import * as vscode from "vscode";
import { command, UserError } from "../messages";
import type { SkillForm } from "../protocol";
import type { Executor } from "../server/execute";

const title = "New Skill";

const FORMS: (vscode.QuickPickItem & { form: SkillForm })[] = [
  { form: "javascript", label: "JavaScript", detail: "Write the code yourself" },
  { form: "spec", label: "From a spec", detail: "Describe the code, and let a model write it" },
  { form: "python", label: "Python", detail: "Runs on cskill's own runtime only" },
];

export async function newSkill(executor: Executor): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    throw new UserError("Open a folder to create a skill in.", {
      "Open Folder": command("vscode.openFolder"),
    });
  }
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  if (!folder) return;
  const name = await vscode.window.showInputBox({
    title,
    prompt: "The skill's name, by which agents call it",
    placeHolder: "summarise-ticket",
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?$/.test(text)
        ? undefined
        : "Use a-z, 0-9 and _, with - between words.",
  });
  const picked =
    name && (await vscode.window.showQuickPick(FORMS, { title, placeHolder: "How will you write it?" }));
  if (!picked) return;
  const { open } = await executor.execute("cskill.new", {
    name,
    folder: folder.uri.toString(),
    form: picked.form,
  });
  await vscode.window.showTextDocument(vscode.Uri.parse(open), { preview: false });
}
