export function action({ promptText }) {
  return String(promptText.match(/[aeiou]/gi)?.length ?? 0);
}
