import * as fs from "node:fs";
import * as path from "node:path";

/** As in the manifest's activation events. Former names count, since they get a diagnostic. */
export const MARKERS = [
  "cskill.md",
  "oskill.md",
  "tskill.md",
  "cgskill.md",
  "iskill.md",
  "SKILL.md",
  "cskill.toml",
];

export function hasMarkerAbove(file: string): boolean {
  const folder = path.dirname(file);
  if (folder === file || folder.split(path.sep).includes("node_modules")) return false;
  return MARKERS.some((name) => fs.existsSync(path.join(folder, name))) || hasMarkerAbove(folder);
}
