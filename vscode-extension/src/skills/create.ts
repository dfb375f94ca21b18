import * as vscode from "vscode";
import { UserError } from "../errors";
import { isInside, nameOf, shownPath } from "../locations";
import { command, notify } from "../messages";
import type { Executor } from "../server/execute";
import { refusalText, withoutIcons } from "../text";
import type { Catalogue } from "./catalogue";
import { collectionsOf, shapesFor } from "./choices";

const title = "New Skill";
/** A project that has one of these uses a coding agent, which looks in its `skills`. */
const AGENTS_FOLDERS = [".claude", ".agents"];

interface Place extends vscode.QuickPickItem {
  folder: string;
  /** It holds only `SKILL.md` skills. */
  isCollection: boolean;
}

export async function newSkill(executor: Executor, catalogue: Catalogue): Promise<void> {
  const place = await choosePlace(catalogue);
  if (!place) return;
  const { folder, isCollection } = place;
  const kind = isCollection ? ("skill" as const) : undefined;
  // The server puts a plain name into a folder called `skills`, and takes a path as it is.
  const prefix = isCollection && nameOf(folder) !== "skills" ? "./" : "";
  const placed = (name: string) => ({ name: prefix + name, folder });
  const attempt = (name: string) => executor.execute("cskill.new", { ...placed(name), kind, dryRun: true });
  const name = await vscode.window.showInputBox({
    title,
    prompt: "The skill's name, by which agents call it",
    placeHolder: "summarise-ticket",
    ignoreFocusOut: true,
    validateInput: (name) =>
      /^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?$/.test(name)
        ? attempt(name).then(() => undefined, refusalText)
        : "Use a-z, 0-9 and _, with - between words.",
  });
  if (!name) return;
  const shapes = shapesFor((await attempt(name)).kind);
  const picked = await vscode.window.showQuickPick(shapes, { title, placeHolder: "What will it be?" });
  if (!picked) return;
  const { open, notes } = await executor.execute("cskill.new", { ...placed(name), ...picked.shape });
  for (const note of notes) notify("Information", note);
  await vscode.window.showTextDocument(vscode.Uri.parse(open), { preview: false });
}

async function choosePlace(catalogue: Catalogue): Promise<Place | undefined> {
  const roots = vscode.workspace.workspaceFolders ?? [];
  if (roots.length === 0) {
    throw new UserError("Open a folder to create a skill in.", {
      "Open Folder": command("vscode.openFolder"),
    });
  }
  await catalogue.connect();
  const choices = (await Promise.all(roots.map(({ uri }) => placesIn(uri, catalogue)))).flat();
  const placeHolder = "Which folder should hold it?";
  return choices.length === 1 ? choices[0] : vscode.window.showQuickPick(choices, { title, placeHolder });
}

/** The folders that hold skills, a new `skills` if only coding agents' folders do, and those of the agents. */
async function placesIn(root: vscode.Uri, { agents, skills }: Catalogue): Promise<Place[]> {
  const place = (folder: string, isCollection = false): Place => ({
    folder,
    isCollection,
    label: withoutIcons(shownPath({ uri: folder })),
  });
  const liesIn = ({ folder }: Place, above: vscode.Uri) => isInside(vscode.Uri.parse(folder), above);
  const collections = collectionsOf(skills).filter((uri) => !agents.some((agent) => agent.uri === uri));
  const used = [...agents.map(({ uri }) => place(uri)), ...collections.map((uri) => place(uri, true))].filter(
    (one) => liesIn(one, root),
  );
  const present = (await vscode.workspace.fs.readDirectory(root)).map(([name]) => name);
  const ofAgents = AGENTS_FOLDERS.filter((name) => present.includes(name)).map((name) =>
    vscode.Uri.joinPath(root, name, "skills"),
  );
  // Given the root, the server also knows what to do if that is itself a skill.
  const fresh = { ...place(vscode.Uri.joinPath(root, "skills").toString()), folder: root.toString() };
  return [
    ...used,
    ...(used.every((one) => ofAgents.some((folder) => liesIn(one, folder))) ? [fresh] : []),
    ...ofAgents
      .filter((folder) => !used.some((one) => liesIn(one, folder)))
      .map((uri) => place(uri.toString())),
  ];
}
