import type { Skill } from "../protocol";

export function canRun({ runs, hasCode, entry }: Skill): boolean {
  return runs && (entry !== null || !hasCode);
}

/** A `SKILL.md` skill is given a command line, where others get a prompt. */
export function takesCommands({ kind }: Skill): boolean {
  return kind === "skill";
}

export function canDebug(skill: Skill): boolean {
  return canRun(skill) && !takesCommands(skill) && !skill.entry?.endsWith(".py");
}

export function canDraft(skill: Skill): boolean {
  return takesCommands(skill) ? skill.runs : skill.entry !== null;
}

export function hasExamples({ examples, exampleProblems }: Skill): boolean {
  return examples.length + exampleProblems.length > 0;
}

/** What the manifest's menus match, to offer a row its actions. */
export function menuWords(skill: Skill): string {
  const words = [
    canRun(skill) && "runs",
    canDebug(skill) && "debuggable",
    skill.entry && "code",
    skill.specs && "specs",
    hasExamples(skill) && "examples",
    canDraft(skill) && "drafts",
    canDraft(skill) && !hasExamples(skill) && "untested",
    skill.runs && !takesCommands(skill) && "migrates",
  ];
  return words.filter(Boolean).join(" ");
}
