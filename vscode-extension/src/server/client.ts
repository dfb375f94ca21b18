import * as os from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  type InitializeParams,
} from "vscode-languageclient/node";
import type { Keys } from "../model/keys";
import { lendModel } from "../model/lend";
import { CompleteRequest, type Invocation } from "../protocol";
import { serverSettings } from "../settings";
import { includeDot } from "./completion";

/** The server's commands that the extension shows in its own way, and the commands that do so. */
const INTERCEPTED: Partial<Record<string, string>> = {
  "cskill.run": "cskill.ui.run",
  "cskill.test": "cskill.ui.test",
  "cskill.generate": "cskill.ui.generate",
};

class Client extends LanguageClient {
  /** Leaves it to the extension to tell the user about a failed start, once and with a way out. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  /** Asks for pushed diagnostics. To pull, the library would poll the whole workspace every two seconds. */
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    delete params.capabilities.textDocument?.diagnostic;
  }
}

export function createClient(
  program: string,
  keys: Keys,
  log: vscode.LogOutputChannel,
  onClosed: () => void,
): LanguageClient {
  const client = new Client(
    "cskill",
    "Code Skills",
    { command: program, args: ["server"], options: { cwd: os.homedir() } },
    {
      // The server is silent in files that belong to no skill.
      documentSelector: [{ scheme: "file", pattern: "**/*.{md,MD,mds,mjs,js,cjs,json,py,toml}" }],
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: {
        trusted: vscode.workspace.isTrusted,
        promptBox: true,
        settings: serverSettings(),
      },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          onClosed();
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
      middleware: {
        executeCommand: (id, args: unknown[], next): unknown => {
          const own = INTERCEPTED[id];
          const fromEditor = (args[0] as Invocation | undefined)?.background;
          return own && fromEditor ? vscode.commands.executeCommand(own, ...args) : next(id, args);
        },
        provideCompletionItem: async (document, position, context, token, next) => {
          const found = await next(document, position, context, token);
          for (const item of Array.isArray(found) ? found : (found?.items ?? [])) includeDot(item, document);
          return found;
        },
        workspace: {
          configuration: async ({ items }) => {
            const all = { ...serverSettings(), "model.key": await keys.get() };
            return items.map(({ section }) => (section === "cskill" ? all : null));
          },
        },
      },
    },
  );
  client.onRequest(CompleteRequest, lendModel);
  return client;
}
