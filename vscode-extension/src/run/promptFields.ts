// In the prompt editor: completion, hover and Go to Definition for the fields of a JSON prompt, and
// completion of the commands that a `SKILL.md` shows.
import * as vscode from "vscode";
import { PromptRequest, type DocumentedCommand, type Skill } from "../protocol";
import type { Server } from "../server/server";
import type { Catalogue } from "../skills/catalogue";
import { contentOf, LANGUAGES, skillOf } from "./notebook";

export async function documentedCommands(server: Server, { uri }: Skill): Promise<DocumentedCommand[]> {
  const question = { skill: uri, text: "", position: { line: 0, character: 0 } };
  return (await server.client?.sendRequest(PromptRequest, question))?.commands ?? [];
}

export function providePromptFields(server: Server, catalogue: Catalogue): vscode.Disposable {
  /** A cell is no file, so the server is given its text. */
  async function ask(cell: vscode.TextDocument, at: vscode.Position, token: vscode.CancellationToken) {
    const cells = vscode.workspace.notebookDocuments.flatMap((notebook) => notebook.getCells());
    const found = cells.find(({ document }) => document === cell);
    const other = found && catalogue.skills.find(({ name }) => name === contentOf(found).skillName);
    const skill = found && (other ?? skillOf(found.notebook, catalogue.all))?.uri;
    const { client } = server;
    if (!skill || !client) return undefined;
    const question = { skill, text: cell.getText(), position: client.code2ProtocolConverter.asPosition(at) };
    const answer = await client.sendRequest(PromptRequest, question, token);
    return answer ? { ...answer, convert: client.protocol2CodeConverter } : undefined;
  }

  const prompts = [{ language: LANGUAGES.prompt }, { language: LANGUAGES.command }];
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(
      prompts,
      {
        async provideCompletionItems(cell, at, token) {
          const found = await ask(cell, at, token);
          return found?.convert.asCompletionResult(found.completions);
        },
      },
      '"',
    ),
    vscode.languages.registerHoverProvider(prompts, {
      async provideHover(cell, at, token) {
        const found = await ask(cell, at, token);
        return found?.convert.asHover(found.hover);
      },
    }),
    vscode.languages.registerDefinitionProvider(prompts, {
      async provideDefinition(cell, at, token) {
        const found = await ask(cell, at, token);
        return found?.convert.asDefinitionResult(found.definition);
      },
    }),
  );
}
