/** A file's text on each side of a change. */
export interface Sides {
  before: string;
  after: string;
}

export type Side = keyof Sides;

export function opposite(side: Side): Side {
  return side === "before" ? "after" : "before";
}

/** The side that a text is on, though other lines of it may have been edited since. */
export function sideOf(text: string, sides: Sides): Side | undefined {
  if (text === sides.after) return "after";
  if (text === sides.before) return "before";
  const pairs = changedLines(sides);
  const lines = linesOf(text);
  const count = (among: string[], line: string) => among.filter((other) => other === line).length;
  return (["after", "before"] as const).find((side) => {
    const changed = pairs.map((pair) => pair[side]);
    return changed.length > 0 && changed.every((line) => count(lines, line) === count(changed, line));
  });
}

/** The text brought to a side with its later edits, unless those touched what the change did. */
export function broughtTo(side: Side, text: string, sides: Sides): string | undefined {
  const now = sideOf(text, sides);
  if (now === undefined || now === side) return now && text;
  if (text === sides[now]) return sides[side];
  const others = new Map(changedLines(sides).map((pair) => [pair[now], pair[side]]));
  return text.replace(/[^\r\n]+/g, (line) => others.get(line) ?? line);
}

/** None for a change that adds or removes lines, which only its whole texts tell of. */
function changedLines({ before, after }: Sides): Sides[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  if (old.length !== now.length) return [];
  return old
    .map((line, at) => ({ before: line, after: now[at] ?? "" }))
    .filter((it) => it.before !== it.after);
}

function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}
