// The rows of the Skills view, grouped by orchestrator. Skills are given by their URIs.
import type { Skill } from "../protocol";

/** A row is its skill's URI, after those of the rows above it. */
const ROW_SEPARATOR = "\n";

export function uriOfRow(row: string): string {
  return row.slice(row.lastIndexOf(ROW_SEPARATOR) + 1);
}

/** Every orchestrator stays at the top, so that those which allow each other are not lost. */
export function topRows(skills: Map<string, Skill>): string[] {
  const all = [...skills.values()];
  const allowed = new Set(all.flatMap(({ allows }) => allows));
  const others = all.filter(({ plans, uri }) => !plans && !allowed.has(uri));
  return [...all.filter(({ plans }) => plans), ...others].map(({ uri }) => uri);
}

export function rowsBelow(skills: Map<string, Skill>, row: string): string[] {
  if (row.includes(ROW_SEPARATOR)) return [];
  const allowed = skills.get(row)?.allows.filter((uri) => skills.has(uri)) ?? [];
  return allowed.map((uri) => row + ROW_SEPARATOR + uri);
}
