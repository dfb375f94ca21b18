// The prompt editor is a notebook. Each prompt cell is a turn, and a context cell applies to those below it.
import * as vscode from "vscode";
import { messageOf, UserError } from "../messages";
import type { Turn } from "../protocol";

export const NOTEBOOK = "cskill-prompts";
export const PROMPT = "cskill-prompt";
export const CONTEXT = "cskill-context";
const VERSION = 1;

interface Stored {
  version: number;
  /** The skill's URI. */
  skill?: string;
  cells: { kind: "prompt" | "context" | "note"; text: string }[];
}

export const serializer: vscode.NotebookSerializer = {
  deserializeNotebook(bytes) {
    const text = new TextDecoder().decode(bytes);
    if (!text.trim()) return notebookOf(undefined, [{ prompt: "" }]);
    const stored = JSON.parse(text) as Stored | null;
    if (stored && stored.version > VERSION)
      throw new Error("A newer Code Skills wrote this file. Upgrade the extension.");
    if (
      !Array.isArray(stored?.cells) ||
      !stored.cells.every((cell: { text?: unknown } | null) => typeof cell?.text === "string")
    ) {
      throw new Error("This is not a file of prompts.");
    }
    return dataOf(stored);
  },

  serializeNotebook({ cells, metadata }) {
    const stored: Stored = {
      version: VERSION,
      skill: metadata?.skill as string | undefined,
      cells: cells.map(({ kind, languageId, value }) => ({
        kind:
          kind === vscode.NotebookCellKind.Markup ? "note" : languageId === CONTEXT ? "context" : "prompt",
        text: value,
      })),
    };
    return new TextEncoder().encode(`${JSON.stringify(stored, null, 2)}\n`);
  },
};

export function notebookOf(skill: string | undefined, turns: Turn[]): vscode.NotebookData {
  const cells: Stored["cells"] = [];
  let known = "";
  for (const { prompt, context = {} } of turns) {
    const text = JSON.stringify(context, null, 2);
    if (text !== known) cells.push({ kind: "context", text: (known = text) });
    cells.push({ kind: "prompt", text: prompt });
  }
  return dataOf({ version: VERSION, skill, cells });
}

function dataOf({ skill, cells }: Stored): vscode.NotebookData {
  const { Code, Markup } = vscode.NotebookCellKind;
  const data = new vscode.NotebookData(
    cells.map(({ kind, text }) =>
      kind === "note"
        ? new vscode.NotebookCellData(Markup, text, "markdown")
        : new vscode.NotebookCellData(Code, text, kind === "context" ? CONTEXT : PROMPT),
    ),
  );
  data.metadata = typeof skill === "string" ? { skill } : {};
  return data;
}

export function skillUriOf({ metadata }: vscode.NotebookDocument): string | undefined {
  return metadata.skill as string | undefined;
}

export function isPrompt({ kind, document }: vscode.NotebookCell): boolean {
  return kind === vscode.NotebookCellKind.Code && document.languageId !== CONTEXT;
}

/** The conversation from the top down to this cell. */
export function turnsUpTo(last: vscode.NotebookCell): { cell: vscode.NotebookCell; turn: Turn }[] {
  let context = {};
  const turns = [];
  for (const cell of last.notebook.getCells().slice(0, last.index + 1)) {
    if (cell.document.languageId === CONTEXT) context = { ...context, ...contextIn(cell) };
    if (!isPrompt(cell)) continue;
    turns.push({
      cell,
      turn: { prompt: cell.document.getText(), ...(Object.keys(context).length > 0 && { context }) },
    });
  }
  return turns;
}

function contextIn({ document }: vscode.NotebookCell): object {
  const wanted = 'A context is a JSON object, such as {"tenant": "a"}.';
  let value: unknown;
  try {
    value = JSON.parse(document.getText().trim() || "{}");
  } catch (error) {
    throw new UserError(`${wanted} ${messageOf(error)}.`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new UserError(wanted);
  return value;
}
