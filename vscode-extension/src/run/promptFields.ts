// In the prompt editor: completion, hover and Go to Definition for the fields of a JSON prompt, and
// completion of the commands that a `SKILL.md` shows.
import * as vscode from "vscode";
import { PromptRequest, type DocumentedCommand, type Skill } from "../protocol";
import type { Server } from "../server/server";
import { COMMAND, PROMPT, skillUriOf } from "./notebook";

export async function documentedCommands(server: Server, { uri }: Skill): Promise<DocumentedCommand[]> {
  const question = { skill: uri, text: "", position: { line: 0, character: 0 } };
  return (await server.client?.sendRequest(PromptRequest, question))?.commands ?? [];
}

export function providePromptFields(server: Server): vscode.Disposable {
  /** A cell is no file, so the server is given its text. */
  async function ask(cell: vscode.TextDocument, at: vscode.Position, token: vscode.CancellationToken) {
    const notebook = vscode.workspace.notebookDocuments.find((one) =>
      one.getCells().some(({ document }) => document === cell),
    );
    const skill = notebook && skillUriOf(notebook);
    const { client } = server;
    if (!skill || !client) return undefined;
    const question = { skill, text: cell.getText(), position: client.code2ProtocolConverter.asPosition(at) };
    const answer = await client.sendRequest(PromptRequest, question, token);
    return answer ? { ...answer, convert: client.protocol2CodeConverter } : undefined;
  }

  const cells = [{ language: PROMPT }, { language: COMMAND }];
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(
      cells,
      {
        async provideCompletionItems(cell, at, token) {
          const found = await ask(cell, at, token);
          return found?.convert.asCompletionResult(found.completions);
        },
      },
      '"',
    ),
    vscode.languages.registerHoverProvider(cells, {
      async provideHover(cell, at, token) {
        const found = await ask(cell, at, token);
        return found?.convert.asHover(found.hover);
      },
    }),
    vscode.languages.registerDefinitionProvider(cells, {
      async provideDefinition(cell, at, token) {
        const found = await ask(cell, at, token);
        return found?.convert.asDefinitionResult(found.definition);
      },
    }),
  );
}
