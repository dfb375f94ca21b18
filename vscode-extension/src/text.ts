import { messageOf } from "./errors";

const USUAL_FOLDERS = ["skills", "src", "specs"];

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** Such as "a, b and 3 more". */
export function firstOf(names: string[]): string {
  return names.length > 3 ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more` : names.join(", ");
}

/**
 * For each path that shares its last name with another, the folders that tell it apart. They start with the
 * step that differs, as a narrow row shows only the start. For any other path, nothing.
 */
export function tellingApart(paths: string[]): (string | undefined)[] {
  const steps = paths.map((path) => path.split("/").reverse());
  const byName = new Map<string | undefined, string[][]>();
  for (const own of steps) if (!byName.get(own[0])?.push(own)) byName.set(own[0], [own]);
  const labels = new Map<string[], string>();
  for (const group of [...byName.values()].filter(({ length }) => length > 1)) {
    const [first = []] = group;
    let common = 1;
    while (common < first.length && group.every((own) => own[common] === first[common])) common++;
    const tails = (own: string[]) =>
      own.slice(common).map((_, at) =>
        own
          .slice(common, common + at + 1)
          .reverse()
          .join("/"),
      );
    const uses = new Map<string, number>();
    for (const tail of group.flatMap(tails)) uses.set(tail, (uses.get(tail) ?? 0) + 1);
    for (const own of group) {
      const whole = own.slice(1).reverse().join("/") || ".";
      labels.set(
        own,
        tails(own).find((tail) => uses.get(tail) === 1 && !USUAL_FOLDERS.includes(tail)) ?? whole,
      );
    }
  }
  return steps.map((own) => labels.get(own));
}

export function duration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function oneLine(text: string, limit = 200): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length > limit ? `${line.slice(0, limit)}…` : line;
}

/** Notifications turn `[text](command:…)` into a link, so a skill's words must not spell one. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** An error as the reason why an input box does not take its text. */
export function refusalText(error: unknown): string {
  return withoutLinks(messageOf(error));
}

/** Quick picks turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}
