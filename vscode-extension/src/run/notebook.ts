// A file of prompts as one of the editor's notebooks.
import * as path from "node:path";
import * as vscode from "vscode";
import type { Skill, Turn } from "../protocol";
import { takesCommands } from "../skills/abilities";
import type { WholePlan } from "./plan";
import {
  cellsOf,
  isTurn,
  parsePromptFile,
  promptFileText,
  skillMeant,
  turnsOf,
  type Cell,
  type PromptFile,
  type Setting,
} from "./promptFile";

export const NOTEBOOK = "cskill-prompts";
export const LANGUAGES = {
  prompt: "cskill-prompt",
  command: "cskill-command",
  context: "cskill-context",
  replies: "cskill-replies",
};

export const serializer: vscode.NotebookSerializer = {
  deserializeNotebook: (bytes) => dataOf(parsePromptFile(new TextDecoder().decode(bytes))),
  serializeNotebook: (data) => {
    const setting = settingOf(data);
    const cells = data.cells.map(({ kind, languageId, value, metadata }) =>
      cellOf(kind, languageId, value, metadata),
    );
    const skill = setting.skill && fromWorkspace(setting.skill);
    return new TextEncoder().encode(promptFileText({ ...setting, skill, cells }));
  },
};

export function notebookOf({ skill, turns, example, scratch }: WholePlan): vscode.NotebookData {
  const commands = turns.map(({ prompt }): Cell => ({ kind: "command", text: prompt }));
  return dataOf({
    skill: skill.uri,
    example,
    scratch,
    cells: takesCommands(skill) ? commands : cellsOf(turns),
  });
}

export function settingOf({ metadata }: { metadata?: object }): Setting {
  return { scratch: true, ...metadata };
}

export async function changeSetting(
  notebook: vscode.NotebookDocument,
  change: Partial<Setting>,
): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  edit.set(notebook.uri, [vscode.NotebookEdit.updateNotebookMetadata({ ...settingOf(notebook), ...change })]);
  await vscode.workspace.applyEdit(edit);
}

export function skillOf(notebook: vscode.NotebookDocument, skills: Skill[]): Skill | undefined {
  const { skill } = settingOf(notebook);
  return skill === undefined ? undefined : skillMeant(skill, notebook.uri.toString(), skills);
}

export function contentOf({ kind, document, metadata }: vscode.NotebookCell): Cell {
  return cellOf(kind, document.languageId, document.getText(), metadata);
}

export function isPrompt(cell: vscode.NotebookCell): boolean {
  return isTurn(contentOf(cell).kind);
}

/** The conversation from the top down to this cell. */
export function turnsUpTo(last: vscode.NotebookCell): { cell: vscode.NotebookCell; turn: Turn }[] {
  const turns = turnsOf(last.notebook.getCells().map(contentOf), last.index);
  return turns.map(({ index, turn }) => ({ cell: last.notebook.cellAt(index), turn }));
}

/** Where the replies are scripted, it comes with a cell for its own. */
export async function addTurn(above: vscode.NotebookCell): Promise<void> {
  const { notebook, index } = above;
  const isScripted = notebook.getCells().some((cell) => contentOf(cell).kind === "replies");
  const cells: Cell[] = [
    ...(isScripted ? [{ kind: "replies", text: "[]" } as const] : []),
    { kind: contentOf(above).kind, text: "" },
  ];
  const edit = new vscode.WorkspaceEdit();
  edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(index + 1, cells.map(cellDataOf))]);
  await vscode.workspace.applyEdit(edit);
  await editCell(notebook, index + cells.length);
}

export async function editCell(notebook: vscode.NotebookDocument, index: number): Promise<void> {
  await vscode.window.showNotebookDocument(notebook, {
    selections: [new vscode.NotebookRange(index, index + 1)],
  });
  await vscode.commands.executeCommand("notebook.cell.edit");
}

/** So that the file works in every checkout, and tells nothing of this machine. */
function fromWorkspace(skill: string): string {
  if (!skill.startsWith("file:")) return skill;
  const uri = vscode.Uri.parse(skill);
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.path;
  if (root === undefined) return uri.path.split("/").slice(-2).join("/");
  const start = vscode.workspace.workspaceFolders?.length === 1 ? root : path.posix.dirname(root);
  return path.posix.relative(start, uri.path) || ".";
}

function cellOf(type: vscode.NotebookCellKind, languageId: string, text: string, metadata?: object): Cell {
  if (type === vscode.NotebookCellKind.Markup) return { kind: "note", text };
  const kind = (["command", "context", "replies"] as const).find((it) => LANGUAGES[it] === languageId);
  const { skillName, once } = (metadata ?? {}) as Partial<Cell>;
  return { kind: kind ?? "prompt", text, skillName, once };
}

function cellDataOf({ kind, text, ...metadata }: Cell): vscode.NotebookCellData {
  const { Code, Markup } = vscode.NotebookCellKind;
  if (kind === "note") return new vscode.NotebookCellData(Markup, text, "markdown");
  const language = kind in LANGUAGES ? LANGUAGES[kind] : LANGUAGES.prompt;
  return Object.assign(new vscode.NotebookCellData(Code, text, language), { metadata });
}

function dataOf({ cells, ...metadata }: PromptFile): vscode.NotebookData {
  return Object.assign(new vscode.NotebookData(cells.map(cellDataOf)), { metadata });
}
