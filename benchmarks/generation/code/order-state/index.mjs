import { openOrders } from '../../../lib/orders.mjs';

export async function action({ promptText }) {
  const order = await openOrders().fetchOne(promptText);
  return order ? order.state : 'no such order';
}
