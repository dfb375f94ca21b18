import * as vscode from "vscode";
import { messageOf } from "../errors";
import { reportingErrors } from "../messages";
import type { Invocation, RunReply, Skill, Turn } from "../protocol";
import type { Server } from "../server/server";
import { canDebug, canRun, takesCommands } from "../skills/abilities";
import type { Catalogue } from "../skills/catalogue";
import { withoutIcons } from "../text";
import {
  COMMAND,
  CONTEXT,
  isPrompt,
  NOTEBOOK,
  notebookOf,
  PROMPT,
  serializer,
  skillUriOf,
  turnsUpTo,
} from "./notebook";
import { askPrompt, askToFillIn, RecentPrompts, type Input } from "./prompt";
import { documentedCommands } from "./promptFields";
import {
  canContinue,
  errorText,
  isInScratch,
  isOfCommand,
  printedIn,
  resultText,
  verdict,
  type Run,
} from "./run";
import type { Runner } from "./runner";

const STALE =
  "A file was saved after the first turn, and this turn ran on the code as it was. Run All starts again.";

/** Where a user writes prompts: a box for one line, and a notebook for all else. */
export class PromptEditor implements vscode.Disposable {
  private readonly recent: RecentPrompts;
  private readonly inScratch = new WeakSet<vscode.NotebookDocument>();
  private readonly inPlace = this.controller("in-place", "In the project", false);
  private readonly inCopy = this.controller("scratch", "In a scratch copy", true);
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly registrations: vscode.Disposable;
  /** The conversation of the notebook that ran last. */
  private current: { notebook: vscode.NotebookDocument; run: Run; isStale: boolean } | undefined;
  private queue = Promise.resolve();

  constructor(
    private readonly runner: Runner,
    private readonly catalogue: Catalogue,
    private readonly server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    this.recent = new RecentPrompts(context.workspaceState);
    this.registrations = vscode.Disposable.from(
      this.inPlace,
      this.inCopy,
      this.changed,
      vscode.workspace.registerNotebookSerializer(NOTEBOOK, serializer, { transientOutputs: true }),
      vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK, {
        onDidChangeCellStatusBarItems: this.changed.event,
        provideCellStatusBarItems: (cell) => this.statusOf(cell),
      }),
      catalogue.onDidChange(() => this.changed.fire()),
      vscode.workspace.onDidChangeNotebookDocument(({ notebook, contentChanges }) => {
        if (notebook.notebookType === NOTEBOOK && contentChanges.length > 0) this.changed.fire();
      }),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
        if (this.current && !fileName.endsWith("examples.toml")) this.current.isStale = true;
      }),
      vscode.workspace.onDidCloseNotebookDocument((notebook) =>
        reportingErrors(() => notebook === this.current?.notebook && runner.end(this.current.run)),
      ),
    );
  }

  /** Runs the example or the command that a lens gives, or else asks what to run. */
  async run(skill: Skill, debug: boolean, given: Partial<Invocation> = {}): Promise<void> {
    await this.runner.requireRunnable(skill, debug);
    const input = await this.inputFor(skill, debug, given);
    if (!input) return;
    const turns = [{ prompt: input.prompt }];
    if (input.edit) return this.open(skill, input.prompt ? turns : undefined);
    if (input.example === undefined) await this.recent.add(skill, input.prompt);
    // A shell can do anything, so a command reaches the project only if the user picks it in the notebook.
    await this.runner.play(skill, { debug, example: input.example, scratch: takesCommands(skill) }, turns);
  }

  /** With no turns given, the skill's editor is used again if it is open. */
  async open(skill: Skill, turns?: Turn[], scratch = takesCommands(skill)): Promise<void> {
    const known = vscode.workspace.notebookDocuments.find(
      (notebook) => !turns && notebook.notebookType === NOTEBOOK && skillUriOf(notebook) === skill.uri,
    );
    const notebook =
      known ??
      (await vscode.workspace.openNotebookDocument(NOTEBOOK, notebookOf(skill, turns ?? [{ prompt: "" }])));
    const selections = [new vscode.NotebookRange(notebook.cellCount - 1, notebook.cellCount)];
    const editor = await vscode.window.showNotebookDocument(notebook, { selections });
    // The picker hides a kernel until it has been chosen once. The last one stays.
    const inTurn = scratch ? [this.inPlace, this.inCopy] : [this.inCopy, this.inPlace];
    for (const { id } of known ? [] : inTurn) {
      const kernel = { editor, id, extension: this.context.extension.id };
      await vscode.commands.executeCommand("notebook.selectKernel", kernel);
    }
    await vscode.commands.executeCommand("notebook.cell.edit");
  }

  async openLastRun(): Promise<void> {
    const run = this.runner.last;
    if (!run) return;
    const turns = run.turns.map(({ input }) => input);
    // What ran in a copy must not go on in the user's own data.
    await this.open(run.skill, turns, isInScratch(run.manner));
  }

  async debug(cell: vscode.NotebookCell): Promise<void> {
    const scratch = this.inScratch.has(cell.notebook);
    const turns = turnsUpTo(cell).map(({ turn }) => turn);
    await this.runner.play(await this.skillOf(cell.notebook), { debug: true, scratch }, turns);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async inputFor(
    skill: Skill,
    debug: boolean,
    given: Partial<Invocation>,
  ): Promise<Input | undefined> {
    const { example, prompt, edit } = given;
    const named = skill.examples.find(({ name }) => name === example);
    if (named) return { prompt: named.prompt, example };
    if (example === undefined && prompt !== undefined) return edit ? askToFillIn(skill, prompt) : { prompt };
    const documented = takesCommands(skill) ? await documentedCommands(this.server, skill) : [];
    return askPrompt(skill, debug ? "Debug" : "Run", this.recent.of(skill), documented);
  }

  private controller(id: string, label: string, scratch: boolean): vscode.NotebookController {
    const controller = vscode.notebooks.createNotebookController(id, NOTEBOOK, label, (cells) => {
      this.queue = this.queue.then(() => reportingErrors(() => this.execute(cells, controller, scratch)));
    });
    controller.supportedLanguages = [PROMPT, COMMAND, CONTEXT];
    controller.onDidChangeSelectedNotebooks(({ notebook, selected }) => {
      if (scratch) this.inScratch[selected ? "add" : "delete"](notebook);
    });
    return controller;
  }

  private skillOf(notebook: vscode.NotebookDocument): Promise<Skill> {
    return this.catalogue.choose(skillUriOf(notebook), "run", canRun);
  }

  /** Goes on if the turns above these cells are just those that were taken. Otherwise it starts at the top. */
  private async execute(
    cells: vscode.NotebookCell[],
    controller: vscode.NotebookController,
    scratch: boolean,
  ): Promise<void> {
    const last = cells.at(-1);
    const steps = last ? turnsUpTo(last) : [];
    const first = steps.findIndex(({ cell }) => cells.includes(cell));
    if (!last || first < 0) return;
    const { notebook } = last;
    const run = this.current?.notebook === notebook && this.current.run;
    const above = steps.slice(0, first).map(({ turn }) => turn);
    const goesOn = run && canContinue(run, above, scratch);
    if (!this.current || !goesOn) {
      const skill = await this.skillOf(notebook);
      this.current = {
        notebook,
        run: await this.runner.begin(skill, { scratch, open: true }),
        isStale: false,
      };
      await this.recent.add(skill, steps[0]?.turn.prompt ?? "");
      for (const cell of notebook.getCells().filter(({ outputs }) => outputs.length > 0))
        await clear(cell, controller);
    }
    const { current } = this;
    for (const { cell, turn } of steps.slice(goesOn ? first : 0)) {
      const execution = controller.createNotebookCellExecution(cell);
      execution.token.onCancellationRequested(() => this.runner.cancel());
      execution.start(Date.now());
      // In the project, each command starts its script anew.
      const notes = current.isStale && (scratch || !takesCommands(current.run.skill)) ? [STALE] : [];
      const reply = await this.runner.take(current.run, turn).catch((error: unknown) => messageOf(error));
      await execution.replaceOutput([
        ...outputsOf(reply, current.run),
        ...notes.map((note) => output(Item.stdout(note))),
      ]);
      execution.end(typeof reply !== "string" && reply.ok, Date.now());
      this.changed.fire();
      if (!current.run.isOpen) break;
    }
  }

  private statusOf(cell: vscode.NotebookCell): vscode.NotebookCellStatusBarItem[] {
    const item = (text: string, name?: string) =>
      Object.assign(new vscode.NotebookCellStatusBarItem(text, vscode.NotebookCellStatusBarAlignment.Left), {
        command: name && { title: text, command: `cskill.ui.${name}`, arguments: [cell] },
      });
    if (cell.document.languageId === CONTEXT) return [item("JSON for the prompts below")];
    if (!isPrompt(cell)) return [];
    const number = cell.notebook
      .getCells()
      .slice(0, cell.index + 1)
      .filter(isPrompt).length;
    const uri = skillUriOf(cell.notebook);
    const skill = this.catalogue.at(uri ? vscode.Uri.parse(uri) : undefined);
    const run = this.current?.notebook === cell.notebook && this.current.run;
    const ranLast = run && run === this.runner.last && run.turns.length === number && cell.outputs.length > 0;
    return [
      item(`Turn ${number}${skill ? ` of ${withoutIcons(skill.name)}` : ""}`),
      ...(ranLast
        ? [item("$(add) Next turn", "addTurn"), item("$(save) Save as example", "saveExample")]
        : []),
      ...(skill && !canDebug(skill) ? [] : [item("$(debug-alt) Debug", "debugTurn")]),
    ];
  }
}

export async function addTurn({ notebook, index, document }: vscode.NotebookCell): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  const cell = new vscode.NotebookCellData(vscode.NotebookCellKind.Code, "", document.languageId);
  edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(index + 1, [cell])]);
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showNotebookDocument(notebook, {
    selections: [new vscode.NotebookRange(index + 1, index + 2)],
  });
  await vscode.commands.executeCommand("notebook.cell.edit");
}

const Item = vscode.NotebookCellOutputItem;

function output(item: vscode.NotebookCellOutputItem): vscode.NotebookCellOutput {
  return new vscode.NotebookCellOutput([item]);
}

/** A string says why no reply came. */
function outputsOf(reply: RunReply | string, run: Run): vscode.NotebookCellOutput[] {
  if (typeof reply === "string") return [output(Item.stderr(reply))];
  const failure = reply.error && Item.stderr(`${verdict(reply)}: ${errorText(reply.error)}`);
  if (!isOfCommand(reply)) return [output(failure ?? Item.text(resultText(reply.result)))];
  const printed = (["stdout", "stderr"] as const).flatMap((stream) => {
    const text = printedIn(run, run.turns.length - 1, stream);
    return text ? Item[stream](text) : [];
  });
  return [...printed, ...(failure ? [failure] : [])].map(output);
}

async function clear(cell: vscode.NotebookCell, controller: vscode.NotebookController): Promise<void> {
  const execution = controller.createNotebookCellExecution(cell);
  execution.start();
  await execution.clearOutput();
  execution.end(undefined);
}
