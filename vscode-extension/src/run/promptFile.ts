// The prompt editor's file. Each prompt or command is a turn, and a context cell applies to those below it.
import { messageOf, UserError } from "../errors";
import type { Turn } from "../protocol";

const VERSION = 1;

export interface Cell {
  kind: "prompt" | "command" | "context" | "note";
  text: string;
}

export interface PromptFile {
  /** The skill's URI. */
  skill?: string;
  cells: Cell[];
}

export function parsePromptFile(text: string): PromptFile {
  if (!text.trim()) return { cells: cellsOf([{ prompt: "" }]) };
  const stored = JSON.parse(text) as (PromptFile & { version: number }) | null;
  if (stored && stored.version > VERSION)
    throw new Error("A newer Code Skills wrote this file. Upgrade the extension.");
  if (
    !Array.isArray(stored?.cells) ||
    !stored.cells.every((cell: { text?: unknown } | null) => typeof cell?.text === "string")
  ) {
    throw new Error("This is not a file of prompts.");
  }
  return { ...(typeof stored.skill === "string" && { skill: stored.skill }), cells: stored.cells };
}

export function promptFileText({ skill, cells }: PromptFile): string {
  return `${JSON.stringify({ version: VERSION, skill, cells }, null, 2)}\n`;
}

export function cellsOf(turns: Turn[]): Cell[] {
  const cells: Cell[] = [];
  let known = "";
  for (const { prompt, context = {} } of turns) {
    const text = JSON.stringify(context, null, 2);
    if (text !== known) cells.push({ kind: "context", text: (known = text) });
    cells.push({ kind: "prompt", text: prompt });
  }
  return cells;
}

export function isTurn(kind: Cell["kind"]): boolean {
  return kind === "prompt" || kind === "command";
}

/** Each turn, with the index of its cell. */
export function turnsOf(cells: Cell[]): { index: number; turn: Turn }[] {
  let context = {};
  const turns = [];
  for (const [index, { kind, text }] of cells.entries()) {
    if (kind === "context") context = { ...context, ...parseContext(text) };
    if (!isTurn(kind)) continue;
    turns.push({ index, turn: { prompt: text, ...(Object.keys(context).length > 0 && { context }) } });
  }
  return turns;
}

function parseContext(text: string): object {
  const wanted = 'A context is a JSON object, such as {"tenant": "a"}.';
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new UserError(`${wanted} ${messageOf(error)}.`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new UserError(wanted);
  return value;
}
