import { CURRENCIES, formatCents } from '../../../lib/money.mjs';

export function action({ promptText }) {
  return formatCents(Number(promptText), CURRENCIES.eu);
}
