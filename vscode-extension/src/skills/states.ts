import type { Skill, SkillState } from "../protocol";
import { count } from "../text";

export const STATES: Record<SkillState, { label: string; icon: string; color: string }> = {
  broken: { label: "broken", icon: "error", color: "problemsErrorIcon.foreground" },
  "needs-install": { label: "needs install", icon: "package", color: "problemsWarningIcon.foreground" },
  stale: { label: "stale", icon: "history", color: "problemsWarningIcon.foreground" },
  "not-generated": { label: "not generated", icon: "circle-large-outline", color: "descriptionForeground" },
  ready: { label: "ready", icon: "pass", color: "testing.iconPassed" },
};

/** Such as "broken · 2 errors · 1 warning". */
export function describeState({ state, errors, warnings, stale }: Skill): string {
  const parts = [
    STATES[state].label,
    errors && count(errors, "error"),
    state === "stale" && count(stale, "module"),
    state !== "not-generated" && warnings && count(warnings, "warning"),
  ];
  return parts.filter(Boolean).join(" · ");
}
