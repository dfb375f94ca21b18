import { isDeepStrictEqual, stripVTControlCharacters } from "node:util";
import type { Call, Frame, RunError, RunReply, Skill, Turn } from "../protocol";

export type Traced = Call & { pending?: true };

export interface Manner {
  /** An example that everything is taken from. */
  example?: string;
  debug?: boolean;
  scratch?: boolean;
  /** Keeps the skill's process for a next turn. */
  open?: boolean;
}

/** One run, from its start. A turn has ended when it has a reply, or the run a reason why none came. */
export interface Run {
  id: string;
  skill: Skill;
  manner: Manner;
  turns: { input: Turn; reply?: RunReply }[];
  calls: Map<number, Traced>;
  /** Whether the server holds it for a next turn. */
  isOpen: boolean;
  abandoned?: string;
}

/** Whether a turn that follows `earlier` can be taken in this run's process. */
export function canContinue({ isOpen, manner, turns }: Run, earlier: Turn[], scratch: boolean): boolean {
  const taken = turns.map(({ input }) => input);
  return isOpen && manner.scratch === scratch && isDeepStrictEqual(taken, earlier);
}

/** An example always runs in one. */
export function isInScratch({ scratch, example }: Manner): boolean {
  return scratch === true || example !== undefined;
}

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result, null, 2);
}

export function errorText({ name, message }: RunError): string {
  return [name, message].filter(Boolean).join(": ");
}

export function isOfCommand({ engine }: RunReply): boolean {
  return engine === "shell";
}

export function functionOf(frame: Frame, reply: RunReply): string {
  return frame.function ?? (isOfCommand(reply) ? "(script)" : "(anonymous)");
}

/** What one turn printed. A reply has the output of all turns so far. */
export function printedIn({ turns }: Run, at: number, stream: "stdout" | "stderr"): string {
  const text = turns[at]?.reply?.[stream].slice(turns[at - 1]?.reply?.[stream].length) ?? "";
  return stripVTControlCharacters(text);
}

export function verdict(reply: RunReply): string {
  const { error } = reply;
  const phases: Partial<Record<string, string>> = {
    descriptor: "Refused for its descriptor",
    setup: "Failed in set-up",
    load: "Failed to load",
    action: isOfCommand(reply) ? "Failed" : "Failed in action",
    dependency: "Needs what is not installed",
    result: "Returned an unusable result",
    timeout: "Timed out",
    cancelled: "Cancelled",
    confinement: "Tried to leave its scratch copy",
    crash: "Crashed",
  };
  return error ? (phases[error.phase] ?? "Failed") : "Finished";
}
