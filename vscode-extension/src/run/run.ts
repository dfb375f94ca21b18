import type { Call, RunError, RunReply, Skill } from "../protocol";
import type { Input } from "./prompt";

/** One run, from its start. It has ended when it has a reply, or a reason why none came. */
export interface Run {
  skill: Skill;
  input: Input;
  debug: boolean;
  calls: Call[];
  reply?: RunReply;
  abandoned?: string;
}

export function resultText(result: unknown): string {
  return typeof result === "string" ? result : JSON.stringify(result ?? null, null, 2);
}

export function errorText({ name, message }: RunError): string {
  return name ? `${name}: ${message}` : message;
}

export function verdict({ error }: RunReply): string {
  const phases: Partial<Record<string, string>> = {
    descriptor: "Refused for its descriptor",
    load: "Failed to load",
    action: "Failed in action",
    result: "Returned an unusable result",
    timeout: "Timed out",
    cancelled: "Cancelled",
    crash: "Crashed",
  };
  return error ? (phases[error.phase] ?? "Failed") : "Finished";
}
