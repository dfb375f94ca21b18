import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import {
  ErrorCodes,
  ExecuteCommandRequest,
  LSPErrorCodes,
  ResponseError,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { UserError } from "../errors";
import { showLog } from "../messages";
import { RunEventNotification, type Commands, type RunEvent } from "../protocol";
import { withoutLinks } from "../text";
import type { Server } from "./server";

export interface Observer {
  /** Under which the events come, if later commands must name it. */
  id?: string;
  token?: vscode.CancellationToken;
  onProgress?: (message: string) => void;
  onEvent?: (event: RunEvent) => void;
}

/** Sends the server's commands, and passes each one's progress and events to its sender. */
export class Executor implements vscode.Disposable {
  private readonly observers = new Map<string, Observer>();
  private readonly listener: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.listener = server.onDidChangeState(() => {
      server.client?.onNotification(RunEventNotification, (event) => {
        this.observers.get(event.id)?.onEvent?.(event);
      });
    });
  }

  async execute<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name]["argument"],
    observer: Observer = {},
  ): Promise<Commands[Name]["reply"]> {
    const client = await this.server.connect();
    const id = observer.id ?? randomUUID();
    this.observers.set(id, observer);
    const progress = client.onProgress(WorkDoneProgress.type, id, (step) => {
      if (step.message) observer.onProgress?.(step.message);
    });
    const params = {
      command,
      arguments: [observer.onEvent ? { ...argument, id } : argument],
      workDoneToken: id,
    };
    try {
      return (await client.sendRequest(
        ExecuteCommandRequest.type,
        params,
        observer.token,
      )) as Commands[Name]["reply"];
    } catch (error) {
      throw forUser(error);
    } finally {
      this.observers.delete(id);
      progress.dispose();
    }
  }

  /** Under a notification that shows its progress, and can cancel it. */
  async executeWithProgress<Name extends keyof Commands>(
    title: string,
    command: Name,
    argument: Commands[Name]["argument"],
  ): Promise<Commands[Name]["reply"]> {
    return vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: withoutLinks(title), cancellable: true },
      (progress, token) =>
        this.execute(command, argument, {
          token,
          onProgress: (message) => progress.report({ message: withoutLinks(message) }),
        }),
    );
  }

  dispose(): void {
    this.listener.dispose();
  }
}

function forUser(error: unknown): unknown {
  const code = error instanceof ResponseError ? error.code : undefined;
  if (code === LSPErrorCodes.RequestCancelled) return new vscode.CancellationError();
  if (code === ErrorCodes.PendingResponseRejected) {
    return new UserError("The cskill server stopped before it had finished.", { "Show Log": showLog });
  }
  return error;
}
