export function action({ promptText }) {
  return promptText.trim().split(/\s+/).at(-1);
}
