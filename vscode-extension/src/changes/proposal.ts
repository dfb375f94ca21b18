import type { MigrateReply, Preview } from "../protocol";

/** Changes that wait for the user's verdict. It is plain data, and is stored so that it outlasts a reload. */
export interface Proposal {
  id: string;
  kind: "code" | "specs" | "migration";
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
}

/** A skill's migration stands beside its new code, and does not take its place. */
const MIGRATION = "migration ";

export function migrationSubject(folder: string): string {
  return MIGRATION + folder;
}

export function folderOfMigration(subject: string): string {
  return subject.slice(MIGRATION.length);
}
