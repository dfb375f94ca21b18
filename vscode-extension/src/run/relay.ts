import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocket, WebSocketServer } from "ws";

/**
 * Stands between the debugger and Node. Node goes on as soon as its debugger leaves, so this stays
 * connected in its place, and the skill stands still until it has been ended.
 */
export class Relay {
  url = "";
  private isOver = false;

  private constructor(
    private readonly server: WebSocketServer,
    private readonly stop: () => void,
  ) {}

  static async to(inspector: string, stop: () => void): Promise<Relay> {
    const address = new URL(inspector);
    // The path is Node's secret, without which nobody can attach.
    const server = new WebSocketServer({ host: address.hostname, port: 0, path: address.pathname });
    const relay = new Relay(server, stop);
    server.once("connection", (editor) =>
      relay.join(editor, new WebSocket(inspector, { perMessageDeflate: false })),
    );
    await once(server, "listening");
    address.port = String((server.address() as AddressInfo).port);
    relay.url = address.toString();
    return relay;
  }

  /** Ends the run, unless it has ended by itself. */
  abandon(): void {
    if (!this.isOver) this.stop();
    this.finish();
  }

  private finish(): void {
    this.isOver = true;
    this.server.close();
  }

  private join(editor: WebSocket, node: WebSocket): void {
    const opened = new Promise((resolve) => node.once("open", resolve));
    editor.on("message", (data) => void opened.then(() => this.isOver || node.send(data, { binary: false })));
    node.on("message", (data) => editor.send(data, { binary: false }));
    editor.on("close", () => this.abandon());
    node.on("close", () => {
      this.finish();
      editor.close();
    });
    for (const socket of [editor, node]) socket.on("error", () => socket.terminate());
  }
}
