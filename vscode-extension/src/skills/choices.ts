// What New Skill offers: the folders that hold skills, and the kinds.
import type { Skill, SkillShape } from "../protocol";
import { takesCommands } from "./abilities";

interface Shape {
  shape: SkillShape;
  label: string;
  description?: string;
  detail: string;
}

const codeSkill = (form: SkillShape["form"], label: string, detail: string): Shape => ({
  shape: { kind: "cskill", form },
  label,
  description: "Code Skill",
  detail,
});

const SHAPES: Shape[] = [
  codeSkill("javascript", "JavaScript", "Write the code yourself"),
  codeSkill("spec", "From a spec", "Describe the code, and let a model write it"),
  codeSkill("python", "Python", "Runs on cskill's own runtime only"),
  { shape: { kind: "oskill" }, label: "Orchestrator", detail: "Has a model choose among other skills" },
  {
    shape: { kind: "skill" },
    label: "SKILL.md",
    detail: "Instructions and a script, for Claude Code, Codex and other coding agents",
  },
];

/** Enter takes the first, so that is of the kind that the folder calls for. */
export function shapesFor(kind: SkillShape["kind"]): Shape[] {
  return SHAPES.toSorted((one, other) => Number(other.shape.kind === kind) - Number(one.shape.kind === kind));
}

/** The URIs of the folders whose skills are all `SKILL.md` skills. None is itself a skill. */
export function collectionsOf(skills: Skill[]): string[] {
  const parentOf = ({ uri }: Skill) => uri.slice(0, uri.lastIndexOf("/"));
  const others = new Set(skills.flatMap((skill) => [skill.uri, takesCommands(skill) ? "" : parentOf(skill)]));
  return [...new Set(skills.map(parentOf))].filter((uri) => !others.has(uri));
}
