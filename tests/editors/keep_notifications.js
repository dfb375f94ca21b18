// VS Code hides a notification after some seconds, and shows at most three in 800 ms. So a slow test would
// miss one, a fast test too, and a wait for "none" would always succeed. This takes both limits' place.
const DAY_MS = 86_400_000;
const limits = {
  PURGE_TIMEOUT: (bySeverity) => Object.fromEntries(Object.keys(bySeverity).map((key) => [key, DAY_MS])),
  SPAM_PROTECTION: (protection) => ({ ...protection, limit: Infinity }),
};
window.liftedLimits = [];
for (const [name, lift] of Object.entries(limits)) {
  // They are static fields of a class that a page cannot reach, but it can see them being set.
  Object.defineProperty(Function.prototype, name, {
    set(value) {
      Object.defineProperty(this, name, { value: lift(value) });
      window.liftedLimits.push(name);
    },
  });
}
