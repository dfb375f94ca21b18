import * as path from "node:path";
import * as vscode from "vscode";
import { isInside } from "../locations";

export type Move = [from: vscode.Uri, to: vscode.Uri];
export type Renamed = vscode.FileRenameEvent["files"];

export function parseMove({ oldUri, newUri }: { oldUri: string; newUri: string }): Move {
  return [vscode.Uri.parse(oldUri), vscode.Uri.parse(newUri)];
}

export function reversed(moves: Move[]): Move[] {
  return moves.toReversed().map(([from, to]) => [to, from]);
}

/** Where a file is after the moves. The very same object if it stays. */
export function moved(file: vscode.Uri, moves: Move[]): vscode.Uri {
  const move = moves.find(([from]) => isInside(file, from));
  return move ? vscode.Uri.file(path.join(move[1].fsPath, path.relative(move[0].fsPath, file.fsPath))) : file;
}

export function includes(files: Renamed, move: Move | undefined): boolean {
  return files.some(({ oldUri, newUri }) => isSame(oldUri, move?.[0]) && isSame(newUri, move?.[1]));
}

export function isSame(one: vscode.Uri, other: vscode.Uri | undefined): boolean {
  return one.toString() === other?.toString();
}
