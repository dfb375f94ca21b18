import * as vscode from "vscode";
import type { Skill } from "../protocol";
import { oneLine, withoutIcons } from "../text";
import { withPastedLines } from "./pasting";

const REMEMBERED = 10;

export interface Input {
  prompt: string;
  /** An example whose context and scripted replies come with the prompt. */
  example?: string;
  /** It is not to be run yet, but opened in the prompt editor. */
  edit?: true;
}

type Choice = vscode.QuickPickItem & { input?: Input };

const EDIT = { iconPath: new vscode.ThemeIcon("edit"), tooltip: "Open in the Prompt Editor" };

/** Each skill's latest prompts. */
export class RecentPrompts {
  constructor(private readonly memory: vscode.Memento) {}

  of(skill: Skill): string[] {
    return this.memory.get<string[]>(`prompts ${skill.uri}`, []);
  }

  async add(skill: Skill, prompt: string): Promise<void> {
    if (!prompt) return;
    await this.memory.update(
      `prompts ${skill.uri}`,
      [...new Set([prompt, ...this.of(skill)])].slice(0, REMEMBERED),
    );
  }
}

/** Asks for a prompt, offering the skill's recent ones and its examples. */
export function askPrompt(skill: Skill, verb: string, recent: string[]): Promise<Input | undefined> {
  return pick(`${verb} ${skill.name}`, [
    ...group(
      "recent",
      recent.map((prompt) => choice({ prompt })),
    ),
    ...group(
      "examples",
      skill.examples.map(({ name, prompt }) => choice({ prompt, example: name })),
    ),
  ]);
}

function choice(input: Input): Choice {
  const label = `$(${input.example ? "beaker" : "history"}) ${withoutIcons(oneLine(input.prompt))}`;
  return { input, label, description: withoutIcons(input.example ?? ""), buttons: [EDIT] };
}

function group(label: string, choices: Choice[]): Choice[] {
  return choices.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
}

function pick(title: string, offered: Choice[]): Promise<Input | undefined> {
  const box = vscode.window.createQuickPick<Choice>();
  const empty: Choice = { label: "$(blank) Empty prompt", input: { prompt: "" } };
  const typed: Choice = {
    label: "$(play) Use the prompt as typed",
    description: "as one line",
    alwaysShow: true,
    buttons: [EDIT],
  };
  const editor: Choice = {
    label: "$(edit) Open the prompt editor",
    description: "for many lines, a context, or several turns",
    input: { prompt: "", edit: true },
  };
  // With text in the box Enter always takes that text, since the list's choice lags behind fast typing.
  const offer = () => (box.items = box.value ? [typed] : [...offered, editor, empty]);
  box.buttons = [EDIT];
  box.title = title;
  box.placeholder = "The prompt, which the skill receives as promptText";
  box.ignoreFocusOut = true;
  offer();
  return new Promise((resolve) => {
    const finish = (input: Input | undefined) => {
      resolve(input);
      box.hide();
    };
    let before = "";
    let checked = Promise.resolve();
    box.onDidChangeValue((value) => {
      offer();
      const earlier = before;
      before = value;
      checked = checked.then(async () => {
        const prompt = await withPastedLines(earlier, value, readClipboard);
        if (prompt) finish({ prompt, edit: true });
      });
    });
    box.onDidTriggerItemButton(({ item }) => finish({ prompt: item.input?.prompt ?? box.value, edit: true }));
    box.onDidTriggerButton(() => finish({ prompt: box.value, edit: true }));
    box.onDidAccept(async () => {
      const [prompt, chosen] = [box.value, box.selectedItems[0]];
      await checked;
      finish(prompt ? { prompt } : (chosen?.input ?? { prompt }));
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
}

function readClipboard(): Thenable<string> {
  return vscode.env.clipboard.readText().then(undefined, () => "");
}
