import * as vscode from "vscode";
import type { DocumentedCommand, Skill } from "../protocol";
import { takesCommands } from "../skills/abilities";
import { oneLine, withoutIcons } from "../text";
import { withPastedLines } from "./pasting";

const REMEMBERED = 10;

export interface Input {
  prompt: string;
  /** An example, of which the prompt is only the start. */
  example?: string;
  /** It is not to be run yet, but opened in the prompt editor. */
  edit?: true;
}

type Choice = vscode.QuickPickItem & { input?: Input & { hasPlaceholder?: boolean } };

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

/** Asks for a prompt or a command, offering the skill's recent ones, those of its text, and its examples. */
export async function askPrompt(
  skill: Skill,
  verb: string,
  recent: string[],
  documented: DocumentedCommand[],
): Promise<Input | undefined> {
  const own = recent.filter((text) => !documented.some(({ prompt }) => prompt === text));
  const input = await pick(`${verb} ${skill.name}`, takesCommands(skill), [
    ...group(
      "recent",
      own.map((prompt) => choice("history", { prompt })),
    ),
    ...group(
      "documented",
      documented.map(({ prompt, edit }) => choice("terminal", { prompt, hasPlaceholder: edit })),
    ),
    ...group(
      "examples",
      skill.examples.map(({ name, prompt }) => choice("beaker", { prompt, example: name })),
    ),
  ]);
  return input?.hasPlaceholder ? askToFillIn(skill, input.prompt) : input;
}

/** For a command with a placeholder. The box has only one line, so a longer one goes to the prompt editor. */
export async function askToFillIn(skill: Skill, command: string): Promise<Input | undefined> {
  if (command.includes("\n")) return { prompt: command, edit: true };
  const placeholder = /<[^<>]+>/.exec(command);
  const start = placeholder?.index ?? command.length;
  const prompt = await vscode.window.showInputBox({
    title: `Run ${skill.name}`,
    prompt: "Fill in the command. It runs in a scratch copy",
    value: command,
    valueSelection: [start, start + (placeholder?.[0].length ?? 0)],
    ignoreFocusOut: true,
  });
  return prompt ? { prompt } : undefined;
}

function choice(icon: string, input: NonNullable<Choice["input"]>): Choice {
  const label = `$(${icon}) ${withoutIcons(oneLine(input.prompt))}`;
  const description = input.hasPlaceholder ? "to fill in" : withoutIcons(input.example ?? "");
  return { input, label, description, buttons: [EDIT] };
}

function group(label: string, choices: Choice[]): Choice[] {
  return choices.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
}

function pick(title: string, isCommand: boolean, offered: Choice[]): Promise<Choice["input"]> {
  const box = vscode.window.createQuickPick<Choice>();
  const empty: Choice = { label: "$(blank) Empty prompt", input: { prompt: "" } };
  const typed: Choice = {
    label: `$(play) Use the ${isCommand ? "command" : "prompt"} as typed`,
    description: isCommand ? "in a scratch copy" : "as one line",
    alwaysShow: true,
    buttons: [EDIT],
  };
  const editor: Choice = {
    label: "$(edit) Open the prompt editor",
    description: isCommand
      ? "for several commands, or to run in the project itself"
      : "for many lines, a context, or several turns",
    input: { prompt: "", edit: true },
  };
  // With text in the box Enter always takes that text, since the list's choice lags behind fast typing.
  const offer = () => (box.items = box.value ? [typed] : [...offered, editor, ...(isCommand ? [] : [empty])]);
  box.buttons = [EDIT];
  box.title = title;
  box.placeholder = isCommand
    ? "A command line, as SKILL.md writes it. It runs in a scratch copy"
    : "The prompt, which the skill receives as promptText";
  box.ignoreFocusOut = true;
  offer();
  return new Promise((resolve) => {
    const finish = (input: Choice["input"]) => {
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
    box.onDidTriggerItemButton(({ item }) =>
      finish({ prompt: item.input?.prompt ?? box.value, example: item.input?.example, edit: true }),
    );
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
