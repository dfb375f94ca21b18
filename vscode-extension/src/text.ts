import { messageOf } from "./errors";

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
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
