import * as vscode from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient } from "vscode-languageclient/node";
import { messageOf, UserError } from "../errors";
import { command, notify, reportingErrors, setContext, showLog } from "../messages";
import type { Keys } from "../model/keys";
import type { Moves } from "../moves/moves";
import { settings, setUserSetting } from "../settings";
import { BundledServer } from "./bundled";
import { createClient } from "./client";
import { locateServer, openServerSettings, type ServerProgram } from "./locate";
import { mismatch, type Experimental } from "./version";

/** `idle`: there has been no skill to work on yet. */
export type ServerState = "idle" | "starting" | "running" | "missing" | "failed";

const START_LIMIT_MS = 60_000;
/** After one crash the server is restarted. A second this soon would probably repeat. */
const CRASH_WINDOW_MS = 180_000;

const restart = command("cskill.ui.restartServer");
const install = command("cskill.ui.installServer");

/** The life of the window's one server. Starts and stops are queued, so two never overlap. */
export class Server {
  state: ServerState = "idle";
  /** Set while the state is `running`. */
  client: LanguageClient | undefined;
  /** The running server's version and origin, for the user. */
  description = "";

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeState = this.changed.event;
  private readonly bundled: BundledServer;
  private queue = Promise.resolve();
  private lastCrash = -Infinity;

  constructor(
    context: vscode.ExtensionContext,
    private readonly keys: Keys,
    private readonly moves: Moves,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.bundled = new BundledServer(context, log);
    const restartIfWanted = () => this.state !== "idle" && this.restart();
    context.subscriptions.push(
      this.changed,
      keys.onDidChange(() => this.sendSettings()),
      vscode.workspace.onDidGrantWorkspaceTrust(restartIfWanted),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("cskill.server")) void restartIfWanted();
        else if (event.affectsConfiguration("cskill")) void this.sendSettings();
      }),
    );
    this.enter("idle");
  }

  /** The running client, started if need be. If there can be none, the user has been told why. */
  async connect(): Promise<LanguageClient> {
    await this.enqueue(async () => this.client ?? (await this.start()));
    if (!this.client) throw new vscode.CancellationError();
    return this.client;
  }

  restart(): Promise<void> {
    return this.enqueue(async () => {
      await this.stopClient();
      await this.start();
    });
  }

  stop(): Promise<void> {
    return this.enqueue(() => this.stopClient());
  }

  /** Switches to the bundled server. If that is the one in use, it is installed afresh. */
  async useBundled(): Promise<void> {
    if (!this.bundled.program || this.wouldUseBundled()) await this.bundled.install();
    if (this.wouldUseBundled()) await this.restart();
    else await setUserSetting("server.useBundled", true);
  }

  private wouldUseBundled(): boolean {
    try {
      return locateServer(this.bundled)?.path === this.bundled.program;
    } catch {
      return false;
    }
  }

  private enqueue(step: () => Promise<unknown>): Promise<void> {
    return (this.queue = this.queue.then(() => reportingErrors(step)));
  }

  private enter(state: ServerState): void {
    this.state = state;
    void setContext("server", state);
    this.changed.fire();
  }

  private async start(): Promise<void> {
    this.enter("starting");
    try {
      const program = locateServer(this.bundled);
      if (program) this.client = await this.launch(program);
      else this.offerInstall();
      this.enter(program ? "running" : "missing");
    } catch (error) {
      this.log.error(messageOf(error));
      this.enter("failed");
      throw error;
    }
  }

  private offerInstall(): void {
    const problem = settings().get("server.useBundled")
      ? "The cskill server that this extension carries is not installed yet."
      : "Code Skills needs the cskill server, and found none.";
    notify("Warning", `${problem} Install it into a private environment? pip will fetch its dependencies.`, {
      Install: install,
      "Open Settings": openServerSettings,
    });
  }

  private async launch({ path, origin }: ServerProgram): Promise<LanguageClient> {
    this.log.info(`Starting ${path}, from ${origin}`);
    const client = createClient(path, this.keys, this.moves, this.log, () => this.onClosed(client));
    const waysOut = { "Use Bundled Server": install, "Open Settings": openServerSettings };
    // Ending a program that never answers makes the start fail, which frees the queue.
    const timer = setTimeout(() => client.serverProcess?.kill("SIGKILL"), START_LIMIT_MS);
    try {
      await client.start();
    } catch {
      throw new UserError(`The cskill server did not start: ${path}, from ${origin}.`, {
        "Show Log": showLog,
        ...waysOut,
      });
    } finally {
      clearTimeout(timer);
    }
    const { serverInfo, capabilities } = client.initializeResult ?? {};
    this.description = `cskill ${serverInfo?.version ?? "of unknown version"}, from ${origin}`;
    const age = mismatch(capabilities?.experimental as Experimental | undefined);
    if (age) {
      await this.end(client);
      throw new UserError(
        `The server (${this.description}) is too ${age} for this extension. ` +
          `Upgrade ${age === "old" ? path : "the extension"}, or use the server that the extension carries.`,
        waysOut,
      );
    }
    return client;
  }

  private onClosed(client: LanguageClient): void {
    if (client !== this.client) return;
    this.client = undefined;
    const repeated = Date.now() - this.lastCrash < CRASH_WINDOW_MS;
    this.lastCrash = Date.now();
    this.enter("failed");
    if (repeated) {
      notify("Error", "The cskill server crashed again, so skills are not being checked.", {
        Restart: restart,
        "Show Log": showLog,
      });
    } else {
      notify("Warning", "The cskill server crashed, and is being restarted.", { "Show Log": showLog });
      // The old client must first give up its commands, which it does when this handler returns.
      setImmediate(() => void this.restart());
    }
  }

  private async stopClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client) await this.end(client);
  }

  private async end(client: LanguageClient): Promise<void> {
    // The client kills a server that does not stop by itself.
    await client.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  private async sendSettings(): Promise<void> {
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
  }
}
