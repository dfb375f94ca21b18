import type { Location } from "vscode-languageclient/node";
import { oneLine, tellingApart } from "./text";

/** The ids of one of the editor's icons and of its colour. */
type Icon = string | { id: string; color: string };

const LONGEST_TOOLTIP = 1000;

export const FAILED = { id: "error", color: "testing.iconFailed" };
export const PASSED = { id: "pass", color: "testing.iconPassed" };

/** A row of the Last Run or the Changes view, as plain data. */
export class Row {
  children: Row[] = [];
  isExpanded = true;
  tooltip?: string;
  click?: { command: string; args: unknown[] } | { uri: string; range?: Location["range"] };

  constructor(
    readonly label: string,
    readonly icon: Icon,
    readonly description?: string,
  ) {}

  with(children: Row[], isExpanded = true): this {
    this.children = children;
    this.isExpanded = isExpanded;
    return this;
  }

  does(name: string, ...args: unknown[]): this {
    this.click = { command: `cskill.ui.${name}`, args };
    return this;
  }

  opens(uri: string, range?: Location["range"]): this {
    this.click = { uri, range };
    return this;
  }
}

/** A row that shows the start of a text, and opens all of it. */
export function textRow(label: string, icon: Icon, text: string, extension = "txt"): Row {
  const row = new Row(label, icon, oneLine(text) || "(empty)");
  const rest = `…\n\nClick to open all ${text.length.toLocaleString("en")} characters.`;
  row.tooltip = text.length > LONGEST_TOOLTIP ? text.slice(0, LONGEST_TOOLTIP) + rest : text;
  return row.does("openText", `${label}.${extension}`, text);
}

export function inputRow(text: string, isCommand: boolean): Row {
  return isCommand ? textRow("Command", "terminal", text) : textRow("Prompt", "comment", text);
}

/** For many files: each one's name, and then the folder that tells it from its namesakes, or its nearest ones. */
export function fileLabels(paths: string[]): { name: string; folder: string }[] {
  const apart = tellingApart([...new Set(paths)]);
  const folders = new Map([...new Set(paths)].map((path, at) => [path, apart[at]]));
  return paths.map((path) => {
    const steps = path.split("/");
    return { name: steps.at(-1) ?? "", folder: folders.get(path) ?? steps.slice(-3, -1).join("/") };
  });
}

export function placeRow(label: string, icon: Icon, description: string, { uri, range }: Location): Row {
  const row = new Row(label, icon, description);
  row.tooltip = `${label}\n${description}`;
  return row.opens(uri, range);
}

/** A view's own buttons show only under the mouse, where a new user would not find them. */
export function actionRow(title: string, icon: string, name: string, ...args: unknown[]): Row {
  return new Row(title, { id: icon, color: "textLink.foreground" }).does(name, ...args);
}
