import { openOrders } from '../../../lib/orders.mjs';

export async function action({ promptText }) {
  const orders = openOrders();
  const order = await orders.fetchOne(promptText.trim());
  return order ? order.buyer : 'unknown';
}
