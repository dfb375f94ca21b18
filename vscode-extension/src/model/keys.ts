import * as vscode from "vscode";
import { textSetting } from "../settings";

/** API keys in the editor's secret storage, one for each endpoint, so that none goes to another's host. */
export class Keys {
  readonly onDidChange: vscode.Event<unknown>;

  constructor(private readonly secrets: vscode.SecretStorage) {
    this.onDidChange = secrets.onDidChange;
  }

  /** The key for the endpoint in the settings; empty if there is none. */
  async get(): Promise<string> {
    return (vscode.workspace.isTrusted && (await this.secrets.get(secretName()))) || "";
  }

  set(key: string): Thenable<void> {
    return key ? this.secrets.store(secretName(), key) : this.secrets.delete(secretName());
  }
}

function secretName(): string {
  const url = textSetting("model.url");
  return `model.key ${URL.canParse(url) ? new URL(url).origin : url}`;
}
