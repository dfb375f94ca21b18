import * as vscode from "vscode";
import type { RunReply } from "../protocol";
import { errorText, isOfCommand, printedIn, resultText, verdict, type Run } from "./run";

const Item = vscode.NotebookCellOutputItem;

/** Of the run's last turn. A string says why no reply came. */
export function outputsOf(reply: RunReply | string, run: Run, notes: string[]): vscode.NotebookCellOutput[] {
  const items = typeof reply === "string" ? [Item.stderr(reply)] : itemsOf(reply, run);
  const earlier = run.turns.at(-2)?.reply?.notes ?? [];
  const own = typeof reply === "string" ? [] : reply.notes.filter((note) => !earlier.includes(note));
  return [...items, ...[...notes, ...own].map((note) => Item.text(`Note: ${note}`))].map(
    (item) => new vscode.NotebookCellOutput([item]),
  );
}

function itemsOf(reply: RunReply, run: Run): vscode.NotebookCellOutputItem[] {
  const failure = reply.error && Item.stderr(`${verdict(reply)}: ${errorText(reply.error)}`);
  if (!isOfCommand(reply)) return [failure ?? Item.text(resultText(reply.result))];
  const printed = (["stdout", "stderr"] as const).flatMap((stream) => {
    const text = printedIn(run, run.turns.length - 1, stream);
    return text ? Item[stream](text) : [];
  });
  return [...printed, ...(failure ? [failure] : [])];
}
