import { isDeepStrictEqual } from "node:util";
import type { Commands, Skill, Turn } from "../protocol";
import { takesCommands } from "../skills/abilities";

/** What to run and where. The Run box, a lens, the prompt editor, its files and Last Run all speak of one. */
export interface Plan {
  skill: Skill;
  /** Without them, those that the example has when it is run. */
  turns?: Turn[];
  /** The example whose files, clock and other surroundings the scratch copy gets. */
  example?: string;
  scratch: boolean;
}

export type WholePlan = Plan & { turns: Turn[] };

/** A shell can do anything, so a command reaches the project only if the user picks that in the editor. */
export function planFor(skill: Skill, { prompt, example }: { prompt: string; example?: string }): Plan {
  if (example !== undefined) return { skill, example, scratch: true };
  return { skill, turns: [{ prompt }], scratch: takesCommands(skill) };
}

/** An example's files would overwrite the project's own, so there its turns run by themselves. */
export function exampleOf({ example, scratch }: Pick<Plan, "example" | "scratch">): string | undefined {
  return scratch ? example : undefined;
}

/** The server's words for it. Nothing that the turns lack is filled in from the example. */
export function requestOf(plan: WholePlan): Commands["cskill.run"]["argument"] {
  const { skill, scratch, turns } = plan;
  const [{ prompt, context, replies } = { prompt: "" }, ...then] = turns;
  const example = exampleOf(plan);
  return {
    skill: skill.uri,
    example,
    scratch,
    prompt,
    ...(!takesCommands(skill) && { context: example === undefined ? context : (context ?? {}), replies }),
    then,
    live: !isScripted(turns),
  };
}

export function isScripted(turns: Turn[]): boolean {
  return turns.some(({ replies }) => replies);
}

export function isSamePlan(one: WholePlan, other: WholePlan): boolean {
  return isDeepStrictEqual(requestOf(one), requestOf(other));
}

export function placeOf(plan: Pick<Plan, "example" | "scratch">): string {
  const example = exampleOf(plan);
  if (example !== undefined) return `In a scratch copy, set up as “${example}”`;
  return plan.scratch ? "In a scratch copy" : "In the project";
}
