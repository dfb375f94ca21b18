import * as vscode from "vscode";
import { oneLine, withoutIcons } from "../messages";
import type { Skill } from "../protocol";

const REMEMBERED = 10;

export interface Input {
  prompt: string;
  /** An example whose context and scripted replies come with the prompt. */
  example?: string;
}

type Choice = vscode.QuickPickItem & { input?: Input };

const EDIT = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Edit This Prompt" };

/** Asks for a prompt, offering the skill's recent ones and its examples. */
export async function askPrompt(
  skill: Skill,
  verb: string,
  memory: vscode.Memento,
): Promise<Input | undefined> {
  const key = `prompts ${skill.uri}`;
  const recent = memory.get<string[]>(key, []);
  const input = await pick(`${verb} ${skill.name}`, [
    ...group(
      "recent",
      recent.map((prompt) => choice({ prompt })),
    ),
    ...group(
      "examples",
      skill.examples.map(({ name, prompt }) => choice({ prompt, example: name })),
    ),
  ]);
  if (input?.prompt && input.example === undefined) {
    await memory.update(key, [...new Set([input.prompt, ...recent])].slice(0, REMEMBERED));
  }
  return input;
}

function choice(input: Input): Choice {
  const label = `$(${input.example ? "beaker" : "history"}) ${withoutIcons(oneLine(input.prompt))}`;
  // The box holds one line, and would lose a longer prompt's line ends.
  const buttons = input.prompt.includes("\n") ? [] : [EDIT];
  return { input, label, description: withoutIcons(input.example ?? ""), buttons };
}

function group(label: string, choices: Choice[]): Choice[] {
  return choices.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
}

function pick(title: string, offered: Choice[]): Promise<Input | undefined> {
  const box = vscode.window.createQuickPick<Choice>();
  const empty: Choice = { label: "$(blank) Empty prompt", input: { prompt: "" } };
  const typed: Choice = { label: "$(play) Use the prompt as typed", alwaysShow: true };
  // With text in the box there is one choice, so Enter never takes an older prompt that merely matches.
  const offer = () => (box.items = box.value ? [typed] : [...offered, empty]);
  box.title = title;
  box.placeholder = "The prompt, which action receives as promptText";
  box.ignoreFocusOut = true;
  offer();
  return new Promise((resolve) => {
    box.onDidChangeValue(offer);
    box.onDidTriggerItemButton(({ item }) => {
      box.value = item.input?.prompt ?? "";
      offer();
    });
    box.onDidAccept(() => {
      resolve(box.value ? { prompt: box.value } : (box.selectedItems[0]?.input ?? { prompt: "" }));
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
}
