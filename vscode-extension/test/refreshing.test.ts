import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Refreshes } from "../src/refreshing";

test("a view that was never read is sent nothing", async () => {
  const sent: unknown[] = [];
  await new Refreshes(
    () => Promise.resolve(),
    (rows) => sent.push(rows),
  ).request();
  assert.deepEqual(sent, []);
});

test("a refresh waits until the window has the rows that were read", async () => {
  const sent: unknown[] = [];
  let arrive: (value?: unknown) => void = () => undefined;
  const refreshes = new Refreshes<string>(
    () => new Promise((resolve) => (arrive = resolve)),
    (rows) => sent.push(rows),
  );
  refreshes.wasRead = true;

  const requested = refreshes.request(["row"]);
  await setImmediate();
  assert.deepEqual(sent, []);
  arrive();
  await requested;
  assert.deepEqual(sent, [["row"]]);
});
