// Replacing somebody's work: the question before, and the editor's buffers after.
import * as vscode from "vscode";
import type { Consent, Replacing } from "../protocol";
import { Row } from "../rows";

/** The question is a dialog, which cannot be overlooked and answered after it has ceased to hold. */
export async function withConsent<Reply extends Replacing>(
  attempt: (consent: Consent) => Promise<Reply>,
): Promise<Reply> {
  let reply = await attempt({ ask: false, force: false });
  if (reply.question !== null) {
    const dialog = { modal: true, detail: "A copy of your work is kept." };
    if (!(await vscode.window.showWarningMessage(reply.question, dialog, "Replace")))
      throw new vscode.CancellationError();
    reply = await attempt({ ask: false, force: true });
  }
  // At once: a save of their old text would undo what was just written.
  for (const { uri } of reply.givenUp) await revert(vscode.Uri.parse(uri));
  return reply;
}

export function keptRows(givenUp: Replacing["givenUp"]): Row[] {
  return givenUp.map(({ copy }) =>
    new Row("Kept your unsaved text", "history", vscode.Uri.parse(copy).fsPath).opens(copy),
  );
}

/** Makes an editor show what is on disk. Its unsaved text stays on its undo stack. */
async function revert(uri: vscode.Uri): Promise<void> {
  await vscode.window.showTextDocument(uri);
  await vscode.commands.executeCommand("workbench.action.files.revert");
}
