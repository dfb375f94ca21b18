export const CURRENCIES = { eu: 'EUR', us: 'USD' };

/** Gives text such as "12.50 EUR". */
export function formatCents(cents, currency) {
  return `${(cents / 100).toFixed(2)} ${currency}`;
}
