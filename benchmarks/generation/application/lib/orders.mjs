const ORDERS = {
  17: { state: 'open', buyer: 'Ada', cents: 1250 },
  18: { state: 'shipped', buyer: 'Bo', cents: 400 },
  19: { state: 'open', buyer: 'Cy', cents: 99 },
};

export function openOrders() {
  return {
    async fetchOne(id) {
      return ORDERS[id] ?? null;
    },
  };
}
