export function action({ promptText }) {
  return promptText.replace(/\d/g, '#');
}
