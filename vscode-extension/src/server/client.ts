import * as os from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  State,
  type InitializeParams,
} from "vscode-languageclient/node";
import type { Keys } from "../model/keys";
import { lendModel } from "../model/lend";
import type { Moves } from "../moves/moves";
import { CompleteRequest, type Invocation } from "../protocol";
import { serverSettings } from "../settings";
import { withoutIcons } from "../text";
import { includeDot } from "./completion";

/** The server's commands that the extension shows in its own way, and the commands that do so. */
const INTERCEPTED: Partial<Record<string, string>> = {
  "cskill.run": "cskill.ui.run",
  "cskill.test": "cskill.ui.test",
  "cskill.draft": "cskill.ui.draft",
  "cskill.generate": "cskill.ui.generate",
  "cskill.spec": "cskill.ui.writeSpecs",
  "cskill.undoGenerate": "cskill.ui.undoGenerate",
  "cskill.undo": "cskill.ui.undoInSkill",
  "cskill.migrate": "cskill.ui.migrate",
};

const FILES = "**/*.{md,MD,mds,mjs,js,cjs,json,py,toml,sh,bash}";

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
  moves: Moves,
  log: vscode.LogOutputChannel,
  onClosed: () => void,
): LanguageClient {
  // The server watches the disk too, but on some mounts only the editor learns of a change.
  const watcher = vscode.workspace.createFileSystemWatcher(FILES);
  const client = new Client(
    "cskill",
    "Code Skills",
    { command: program, args: ["server"], options: { cwd: os.homedir() } },
    {
      // The server is silent in files that belong to no skill.
      documentSelector: [
        { scheme: "file", pattern: FILES },
        // A rename adds to these, and must see their unsaved text.
        { scheme: "file", pattern: "**/.*ignore" },
        // A script may have no extension.
        ...["javascript", "python", "shellscript"].map((language) => ({ scheme: "file", language })),
      ],
      synchronize: { fileEvents: watcher },
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: {
        trusted: vscode.workspace.isTrusted,
        promptBox: true,
        // A new file has the scheme `untitled` until it is saved.
        opensOnlySavedFiles: true,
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
        sendRequest: (type, params, token, next) =>
          moves.adapt(typeof type === "string" ? type : type.method, params, next(type, params, token)),
        executeCommand: (id, args: unknown[], next): unknown => {
          const own = INTERCEPTED[id];
          const fromEditor = (args[0] as Invocation | undefined)?.background;
          return own && fromEditor ? vscode.commands.executeCommand(own, ...args) : next(id, args);
        },
        provideCodeLenses: async (document, token, next) => {
          const lenses = await next(document, token);
          // A title may quote a command line.
          for (const { command } of lenses ?? []) if (command) command.title = withoutIcons(command.title);
          return lenses;
        },
        provideCompletionItem: async (document, position, context, token, next) => {
          const found = await next(document, position, context, token);
          for (const item of Array.isArray(found) ? found : (found?.items ?? [])) includeDot(item, document);
          return found;
        },
        workspace: {
          willRenameFiles: (event, next) => (moves.isOwn(event.files) ? Promise.resolve(null) : next(event)),
          configuration: async ({ items }) => {
            const all = { ...serverSettings(), "model.key": await keys.get() };
            return items.map(({ section }) => (section === "cskill" ? all : null));
          },
        },
      },
    },
  );
  client.onDidChangeState(({ newState }) => {
    if (newState === State.Stopped || newState === State.StartFailed) watcher.dispose();
  });
  client.onRequest(CompleteRequest, lendModel);
  return client;
}
