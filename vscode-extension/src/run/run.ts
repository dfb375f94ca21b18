import { stripVTControlCharacters } from "node:util";
import type { Call, Frame, RunError, RunReply, Turn, TurnReply } from "../protocol";
import { isSamePlan, type Plan, type WholePlan } from "./plan";

export type Traced = Call & { pending?: true };

/** One run, from its start. */
export interface Run {
  id: string;
  plan: Plan;
  /** By turns, as in the prompt editor, the skill's process stays for a next one. */
  manner: "whole" | "debugged" | "by turns";
  /** One with no reply is under way, or was not reached. */
  turns: { input: Turn; reply?: TurnReply }[];
  calls: Map<number, Traced>;
  /** The latest reply, or the reason why none came. There is neither while it runs. */
  ending?: RunReply | string;
  /** Whether the server holds it for a next turn. */
  isOpen: boolean;
}

/** With the turns that it was given. */
export function takenPlan({ plan, turns }: Run): WholePlan {
  return { ...plan, turns: turns.map(({ input }) => input) };
}

/** Whether a turn that follows those of `earlier` can be taken in this run's process. */
export function canContinue(run: Run, earlier: WholePlan): boolean {
  return run.isOpen && earlier.turns.length > 0 && isSamePlan(takenPlan(run), earlier);
}

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result, null, 2);
}

export function errorText({ name, message }: RunError): string {
  return [name, message].filter(Boolean).join(": ");
}

export function isOfCommand({ engine }: TurnReply): boolean {
  return engine === "shell";
}

export function functionOf(frame: Frame, reply?: TurnReply): string {
  return frame.function ?? (reply && isOfCommand(reply) ? "(script)" : "(anonymous)");
}

/** What one turn printed. A reply has the output of all turns so far. */
export function printedIn({ turns }: Run, at: number, stream: "stdout" | "stderr"): string {
  const text = turns[at]?.reply?.[stream].slice(turns[at - 1]?.reply?.[stream].length) ?? "";
  return stripVTControlCharacters(text);
}

export function verdict(reply: TurnReply): string {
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
