import assert from "node:assert/strict";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";
import { WebSocket, WebSocketServer } from "ws";
import { Relay } from "../src/run/relay";

/** A relay to a stand-in for Node's inspector. */
async function start(context: TestContext, stop: () => void) {
  const inspector = new WebSocketServer({ host: "127.0.0.1", port: 0, path: "/secret" });
  await once(inspector, "listening");
  const relay = await Relay.to(`ws://127.0.0.1:${(inspector.address() as AddressInfo).port}/secret`, stop);
  context.after(() => {
    for (const node of inspector.clients) node.terminate();
    inspector.close();
    relay.abandon();
  });
  return { relay, inspector };
}

async function attach(context: TestContext, stop: () => void) {
  const { relay, inspector } = await start(context, stop);
  const editor = new WebSocket(relay.url);
  const [connection] = await Promise.all([once(inspector, "connection"), once(editor, "open")]);
  return { relay, editor, node: connection[0] as WebSocket };
}

test("messages pass both ways, and a run that ends by itself is not stopped", async (context) => {
  const stop = context.mock.fn();
  const { relay, editor, node } = await attach(context, stop);

  editor.send("Debugger.enable");
  assert.equal(String((await once(node, "message"))[0]), "Debugger.enable");
  node.send("Debugger.paused");
  assert.equal(String((await once(editor, "message"))[0]), "Debugger.paused");

  node.close();
  await once(editor, "close");
  relay.abandon();
  assert.equal(stop.mock.callCount(), 0);
});

test("when the debugger leaves, the run is stopped while Node still has a debugger", async (context) => {
  const run = new AbortController();
  const { editor, node } = await attach(context, () => run.abort());

  editor.close();
  await once(run.signal, "abort");

  node.ping();
  await once(node, "pong");
  assert.equal(node.readyState, WebSocket.OPEN);
});

test("nobody attaches without Node's secret", async (context) => {
  const { relay } = await start(context, () => undefined);

  await assert.rejects(once(new WebSocket(relay.url.replace("secret", "guess")), "open"), /400/);
});
