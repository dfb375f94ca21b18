// The prompt editor's file. Each prompt or command is a turn, with the context and replies above it.
import { isDeepStrictEqual } from "node:util";
import { messageOf, UserError } from "../errors";
import type { Skill, Turn } from "../protocol";

const VERSION = 2;

export interface Cell {
  kind: "prompt" | "command" | "context" | "replies" | "note";
  text: string;
  /** Of a later prompt that another skill gets. */
  skillName?: string;
  /** Of a context that holds for the next prompt alone. */
  once?: true;
}

export interface Setting {
  /** The skill's folder, from the workspace. Until it is saved, and in version 1, its URI. */
  skill?: string;
  example?: string;
  scratch: boolean;
}

export interface PromptFile extends Setting {
  cells: Cell[];
}

/** A file that does not say where it runs, as none of version 1 does, runs where it can harm nothing. */
export function parsePromptFile(text: string): PromptFile {
  if (!text.trim()) return { scratch: true, cells: cellsOf([{ prompt: "" }]) };
  const stored = JSON.parse(text) as (Partial<PromptFile> & { version: number }) | null;
  if (stored && stored.version > VERSION)
    throw new Error("A newer Code Skills wrote this file. Upgrade the extension.");
  if (
    !Array.isArray(stored?.cells) ||
    !stored.cells.every((cell: { text?: unknown } | null) => typeof cell?.text === "string")
  ) {
    throw new Error("This is not a file of prompts.");
  }
  return {
    ...(typeof stored.skill === "string" && { skill: stored.skill }),
    ...(typeof stored.example === "string" && { example: stored.example }),
    scratch: stored.scratch !== false,
    cells: stored.cells,
  };
}

export function promptFileText({ skill, example, scratch, cells }: PromptFile): string {
  return `${JSON.stringify({ version: VERSION, skill, example, scratch, cells }, null, 2)}\n`;
}

/**
 * The skill that a file means, also in another checkout, or with a folder above or below it as the workspace.
 * Of several, it is the one whose path agrees longest, and then the nearest to the file.
 */
export function skillMeant(stored: string, file: string, skills: Skill[]): Skill | undefined {
  const steps = (uri: string) => (/^\w\w+:\//.test(uri) ? decodeURIComponent(uri) : uri).split("/");
  const shared = (one: string[], other: string[]) => {
    const at = one.findIndex((step, at) => step !== other[at]);
    return at < 0 ? one.length : at;
  };
  const wanted = steps(stored).reverse();
  const fitting = skills.flatMap((skill) => {
    const [whole, relative] = [steps(skill.uri), skill.path.split("/")];
    const agreed = Math.max(shared(wanted, whole.toReversed()), Number(stored === skill.path));
    const fits = agreed >= Math.min(wanted.length, relative.length);
    return fits ? { skill, agreed, nearness: shared(whole, steps(file)) } : [];
  });
  const order = (one: (typeof fitting)[0], other: typeof one) =>
    other.agreed - one.agreed || other.nearness - one.nearness;
  const [best, next] = fitting.sort(order);
  return best && !(next && order(best, next) === 0) ? best.skill : undefined;
}

/** The first turn's context holds for all, and a later turn's adds to it. */
export function cellsOf(turns: Turn[]): Cell[] {
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  const first = turns[0]?.context ?? {};
  const cells: Cell[] = [{ kind: "context", text: json(first) }];
  for (const { prompt, context = {}, replies, skillName } of turns) {
    const added = Object.entries(context).filter(([key, value]) => !isDeepStrictEqual(value, first[key]));
    if (added.length > 0) cells.push({ kind: "context", text: json(Object.fromEntries(added)), once: true });
    if (replies) cells.push({ kind: "replies", text: json(replies) });
    cells.push({ kind: "prompt", text: prompt, ...(skillName && { skillName }) });
  }
  return cells;
}

export function isTurn(kind: Cell["kind"]): boolean {
  return kind === "prompt" || kind === "command";
}

/** Each turn down to the cell `last`, with the index of its cell. One cell of replies scripts them all. */
export function turnsOf(cells: Cell[], last = cells.length): { index: number; turn: Turn }[] {
  let [lasting, context] = [{}, {}];
  let replies: unknown[] | undefined = cells.some(({ kind }) => kind === "replies") ? [] : undefined;
  const turns: { index: number; turn: Turn }[] = [];
  for (const [index, { kind, text, once, skillName }] of cells.slice(0, last + 1).entries()) {
    if (kind === "replies") replies = [...(replies ?? []), ...parseReplies(text)];
    if (kind === "context") {
      context = { ...context, ...parseContext(text) };
      if (!once) lasting = { ...lasting, ...parseContext(text) };
    }
    if (!isTurn(kind)) continue;
    const turn = {
      prompt: text,
      ...(Object.keys(context).length > 0 && { context }),
      ...(replies && { replies }),
      ...(skillName && turns.length > 0 && { skillName }),
    };
    turns.push({ index, turn });
    [context, replies] = [lasting, undefined];
  }
  return turns;
}

function parseContext(text: string): object {
  const wanted = 'A context is a JSON object, such as {"tenant": "a"}.';
  const value = parse(text.trim() || "{}", wanted);
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new UserError(wanted);
  return value;
}

function parseReplies(text: string): unknown[] {
  const wanted = 'Replies are a JSON list, such as ["yes", {"answer": "Done."}].';
  const value = parse(text.trim() || "[]", wanted);
  if (!Array.isArray(value)) throw new UserError(wanted);
  return value;
}

function parse(text: string, wanted: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UserError(`${wanted} ${messageOf(error)}.`);
  }
}
