// A file of prompts as one of the editor's notebooks.
import * as vscode from "vscode";
import type { Skill, Turn } from "../protocol";
import { takesCommands } from "../skills/abilities";
import {
  cellsOf,
  isTurn,
  parsePromptFile,
  promptFileText,
  turnsOf,
  type Cell,
  type PromptFile,
} from "./promptFile";

export const NOTEBOOK = "cskill-prompts";
export const PROMPT = "cskill-prompt";
export const COMMAND = "cskill-command";
export const CONTEXT = "cskill-context";

export const serializer: vscode.NotebookSerializer = {
  deserializeNotebook: (bytes) => dataOf(parsePromptFile(new TextDecoder().decode(bytes))),
  serializeNotebook: ({ cells, metadata }) =>
    new TextEncoder().encode(
      promptFileText({
        skill: metadata?.skill as string | undefined,
        cells: cells.map(({ kind, languageId, value }) => ({ kind: kindOf(kind, languageId), text: value })),
      }),
    ),
};

export function notebookOf(skill: Skill, turns: Turn[]): vscode.NotebookData {
  const commands = turns.map(({ prompt }): Cell => ({ kind: "command", text: prompt }));
  return dataOf({ skill: skill.uri, cells: takesCommands(skill) ? commands : cellsOf(turns) });
}

export function skillUriOf({ metadata }: vscode.NotebookDocument): string | undefined {
  return metadata.skill as string | undefined;
}

export function isPrompt({ kind, document }: vscode.NotebookCell): boolean {
  return isTurn(kindOf(kind, document.languageId));
}

/** The conversation from the top down to this cell. */
export function turnsUpTo({
  notebook,
  index,
}: vscode.NotebookCell): { cell: vscode.NotebookCell; turn: Turn }[] {
  const cells = notebook
    .getCells()
    .slice(0, index + 1)
    .map(({ kind, document }) => ({ kind: kindOf(kind, document.languageId), text: document.getText() }));
  return turnsOf(cells).map(({ index, turn }) => ({ cell: notebook.cellAt(index), turn }));
}

function kindOf(kind: vscode.NotebookCellKind, languageId: string): Cell["kind"] {
  if (kind === vscode.NotebookCellKind.Markup) return "note";
  return languageId === CONTEXT ? "context" : languageId === COMMAND ? "command" : "prompt";
}

function dataOf({ skill, cells }: PromptFile): vscode.NotebookData {
  const { Code, Markup } = vscode.NotebookCellKind;
  const data = new vscode.NotebookData(
    cells.map(({ kind, text }) =>
      kind === "note"
        ? new vscode.NotebookCellData(Markup, text, "markdown")
        : new vscode.NotebookCellData(
            Code,
            text,
            kind === "context" ? CONTEXT : kind === "command" ? COMMAND : PROMPT,
          ),
    ),
  );
  data.metadata = skill === undefined ? {} : { skill };
  return data;
}
