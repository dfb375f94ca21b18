/** The box turns pasted line breaks into spaces. If this change did, this is the text that the user meant. */
export async function withPastedLines(
  before: string,
  value: string,
  readClipboard: () => PromiseLike<string>,
): Promise<string | undefined> {
  // Only then is the clipboard read, which a browser asks the user about.
  if (difference(before, value).length < 2 || !value.includes(" ")) return undefined;
  const pasted = await readClipboard();
  const lines = pasted.replace(/[\r\n]+$/, "").split(/\r\n|[\r\n]/);
  const flattened = lines.join(" ");
  return lines.length > 1 && value.includes(flattened) ? value.replace(flattened, () => pasted) : undefined;
}

/** What `after` has between the start and the end that it shares with `before`. */
function difference(before: string, after: string): string {
  let [start, end] = [0, 0];
  const shortest = Math.min(before.length, after.length);
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return after.slice(start, after.length - end);
}
