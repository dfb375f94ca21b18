import { isDeepStrictEqual } from "node:util";
import type { Call, RunError, RunReply, Skill, Turn } from "../protocol";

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

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result, null, 2);
}

export function errorText({ name, message }: RunError): string {
  return name ? `${name}: ${message}` : message;
}

export function verdict({ error }: RunReply): string {
  const phases: Partial<Record<string, string>> = {
    descriptor: "Refused for its descriptor",
    setup: "Failed in set-up",
    load: "Failed to load",
    action: "Failed in action",
    result: "Returned an unusable result",
    timeout: "Timed out",
    cancelled: "Cancelled",
    confinement: "Tried to leave its scratch copy",
    crash: "Crashed",
  };
  return error ? (phases[error.phase] ?? "Failed") : "Finished";
}
