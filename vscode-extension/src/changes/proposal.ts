import type { Finding, MigrateReply, Preview } from "../protocol";

/** Changes that wait for the user's verdict. It is plain data, and is stored so that it outlasts a reload. */
export interface Proposal {
  id: string;
  kind: "code" | "specs" | "migration" | "examples";
  /** The URI of the skill or folder, which has one proposal at a time. */
  subject: string;
  name: string;
  /** Of the diff's tab. */
  title: string;
  preview: Preview;
  /** What was verified, and what it cost. */
  facts: string[];
  warnings: string[];
  notes: string[];
  manual: MigrateReply["manual"];
  /** Of a draft. */
  findings?: Finding[];
  /** The draft is of a `SKILL.md` skill. */
  ofCommands?: boolean;
}

/** A skill's migration and its draft stand beside its new code, and do not take its place. */
const MIGRATION = "migration ";
const DRAFT = "draft ";

export function migrationSubject(folder: string): string {
  return MIGRATION + folder;
}

export function folderOfMigration(subject: string): string {
  return subject.slice(MIGRATION.length);
}

export function draftSubject(skill: string): string {
  return DRAFT + skill;
}

export function skillOfDraft(subject: string): string {
  return subject.slice(DRAFT.length);
}
