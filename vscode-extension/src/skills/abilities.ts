import type { Skill } from "../protocol";

export function canRun({ runs, hasCode, entry }: Skill): boolean {
  return runs && (entry !== null || !hasCode);
}

export function hasExamples({ examples, exampleProblems }: Skill): boolean {
  return examples.length + exampleProblems.length > 0;
}

export function isPython({ entry }: Skill): boolean {
  return entry?.endsWith(".py") ?? false;
}

/** What the manifest's menus match, to offer a row its actions. */
export function menuWords(skill: Skill): string {
  const words = [
    canRun(skill) && "runs",
    canRun(skill) && !isPython(skill) && "debuggable",
    skill.entry && "code",
    skill.specs && "specs",
    hasExamples(skill) && "examples",
    skill.entry && !hasExamples(skill) && "untested",
    skill.runs && "migrates",
  ];
  return words.filter(Boolean).join(" ");
}
