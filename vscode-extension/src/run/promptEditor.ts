import * as vscode from "vscode";
import { messageOf } from "../errors";
import { reportingErrors } from "../messages";
import type { Skill, Turn } from "../protocol";
import { canDebug, canRun } from "../skills/abilities";
import type { Catalogue } from "../skills/catalogue";
import { firstOf, withoutIcons } from "../text";
import { outputsOf } from "./cellOutputs";
import {
  changeSetting,
  contentOf,
  editCell,
  isPrompt,
  LANGUAGES,
  NOTEBOOK,
  notebookOf,
  serializer,
  settingOf,
  skillOf,
  turnsUpTo,
} from "./notebook";
import { placeOf, planFor, type Plan, type WholePlan } from "./plan";
import type { RecentPrompts } from "./prompt";
import { canContinue, takenPlan, type Run } from "./run";
import type { Runner } from "./runner";

/** A notebook for long prompts, a context, scripted replies and several turns. */
export class PromptEditor implements vscode.Disposable {
  /** With one kernel, the editor never asks for one. So the notebook itself says where it runs. */
  private readonly kernel = vscode.notebooks.createNotebookController("cskill", NOTEBOOK, "Code Skills");
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly registrations: vscode.Disposable;
  /** The conversation of the notebook that ran last. */
  private current: { notebook: vscode.NotebookDocument; run: Run } | undefined;
  private queue = Promise.resolve();

  constructor(
    private readonly runner: Runner,
    private readonly catalogue: Catalogue,
    private readonly recent: RecentPrompts,
  ) {
    this.kernel.supportedLanguages = Object.values(LANGUAGES);
    this.kernel.executeHandler = (cells) => {
      this.queue = this.queue.then(() => reportingErrors(() => this.execute(cells)));
    };
    this.registrations = vscode.Disposable.from(
      this.kernel,
      this.changed,
      vscode.workspace.registerNotebookSerializer(NOTEBOOK, serializer, { transientOutputs: true }),
      vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK, {
        onDidChangeCellStatusBarItems: this.changed.event,
        provideCellStatusBarItems: (cell) => this.statusOf(cell),
      }),
      catalogue.onDidChange(() => this.changed.fire()),
      vscode.workspace.onDidChangeNotebookDocument(({ notebook, contentChanges, metadata }) => {
        if (notebook.notebookType === NOTEBOOK && (contentChanges.length > 0 || metadata))
          this.changed.fire();
      }),
      vscode.workspace.onDidCloseNotebookDocument((notebook) =>
        reportingErrors(() => notebook === this.current?.notebook && runner.end(this.current.run)),
      ),
    );
  }

  /** The skill's editor, if one is open, or else an empty one. */
  async show(skill: Skill): Promise<void> {
    const known = vscode.workspace.notebookDocuments.find(
      (notebook) => notebook.notebookType === NOTEBOOK && skillOf(notebook, this.catalogue.all) === skill,
    );
    await (known ? editCell(known, known.cellCount - 1) : this.open(planFor(skill, { prompt: "" })));
  }

  async open(plan: Plan): Promise<void> {
    const data = notebookOf(await this.runner.whole(plan));
    const notebook = await vscode.workspace.openNotebookDocument(NOTEBOOK, data);
    await editCell(notebook, notebook.cellCount - 1);
  }

  async openLastRun(): Promise<void> {
    if (this.runner.last) await this.open(takenPlan(this.runner.last));
  }

  async debug(cell: vscode.NotebookCell): Promise<void> {
    const turns = turnsUpTo(cell).map(({ turn }) => turn);
    await this.runner.play(await this.planOf(cell.notebook, turns), true);
  }

  async choosePlace({ notebook }: vscode.NotebookCell): Promise<void> {
    const { example } = settingOf(notebook);
    const places = [
      ...(example === undefined ? [] : [{ scratch: true, example }]),
      { scratch: true, example: undefined },
      { scratch: false, example },
    ];
    const picked = await vscode.window.showQuickPick(
      places.map((place) => ({
        place,
        label: withoutIcons(placeOf(place)),
        description: place.scratch ? "your files stay as they are" : "on your real files, with the network",
      })),
      { placeHolder: "Where do these prompts run?" },
    );
    if (picked) await changeSetting(notebook, picked.place);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async planOf(notebook: vscode.NotebookDocument, turns: Turn[]): Promise<WholePlan> {
    await this.catalogue.connect();
    const named = skillOf(notebook, this.catalogue.all);
    const skill = await this.catalogue.choose(named?.uri, "run", canRun);
    if (!named) await changeSetting(notebook, { skill: skill.uri });
    return { ...settingOf(notebook), skill, turns };
  }

  /** Goes on if the turns above these cells are just those that were taken. Otherwise it starts at the top. */
  private async execute(cells: vscode.NotebookCell[]): Promise<void> {
    const last = cells.at(-1);
    const steps = last ? turnsUpTo(last) : [];
    const first = steps.findIndex(({ cell }) => cells.includes(cell));
    if (!last || first < 0) return;
    const { notebook } = last;
    const plan = await this.planOf(
      notebook,
      steps.slice(0, first).map(({ turn }) => turn),
    );
    const held =
      this.current?.notebook === notebook && canContinue(this.current.run, plan) && this.current.run;
    const outdated = held ? await this.runner.outdatedIn(held) : undefined;
    const goesOn = held && outdated && (outdated.length === 0 || (await keepsOldCode(plan, outdated)));
    const run = goesOn ? held : await this.restart(notebook, plan, steps[0]?.turn.prompt ?? "");
    const notes =
      !goesOn && outdated ? [`${firstOf(outdated)} changed, so this ran again from the top.`] : [];
    for (const { cell, turn } of steps.slice(goesOn ? first : 0)) {
      const execution = this.kernel.createNotebookCellExecution(cell);
      execution.token.onCancellationRequested(() => this.runner.cancel());
      execution.start(Date.now());
      const reply = await this.runner.take(run, turn).catch((error: unknown) => messageOf(error));
      await execution.replaceOutput(outputsOf(reply, run, cells.includes(cell) ? notes.splice(0) : []));
      execution.end(typeof reply !== "string" && reply.ok, Date.now());
      this.changed.fire();
      if (!run.isOpen) break;
    }
  }

  private async restart(notebook: vscode.NotebookDocument, plan: Plan, prompt: string): Promise<Run> {
    const run = await this.runner.begin(plan, "by turns");
    this.current = { notebook, run };
    // In the Run box, an example's prompt would run on the real files.
    if (plan.example === undefined) await this.recent.add(plan.skill, prompt);
    for (const cell of notebook.getCells().filter(({ outputs }) => outputs.length > 0)) {
      const execution = this.kernel.createNotebookCellExecution(cell);
      execution.start();
      await execution.clearOutput();
      execution.end(undefined);
    }
    return run;
  }

  private statusOf(cell: vscode.NotebookCell): vscode.NotebookCellStatusBarItem[] {
    const item = (text: string, name?: string) =>
      Object.assign(new vscode.NotebookCellStatusBarItem(text, vscode.NotebookCellStatusBarAlignment.Left), {
        command: name && { title: text, command: `cskill.ui.${name}`, arguments: [cell] },
      });
    const { notebook } = cell;
    const { kind, once, skillName } = contentOf(cell);
    if (kind === "context") return [item(`JSON for the ${once ? "next prompt" : "prompts below"}`)];
    if (kind === "replies") return [item("What the model answers in the next turn. No real model is asked")];
    if (!isPrompt(cell)) return [];
    const number = notebook
      .getCells()
      .slice(0, cell.index + 1)
      .filter(isPrompt).length;
    const skill = skillOf(notebook, this.catalogue.all);
    const name = (number > 1 && skillName) || skill?.name;
    const run = this.current?.notebook === notebook && this.current.run;
    const ranLast = run && run === this.runner.last && run.turns.length === number && cell.outputs.length > 0;
    const setting = settingOf(notebook);
    const place = item(
      setting.scratch ? "$(copy) In a scratch copy" : "$(root-folder) In the project",
      "choosePlace",
    );
    place.tooltip = `${placeOf(setting)}. Click to change`;
    return [
      item(`Turn ${number}${name ? ` of ${withoutIcons(name)}` : ""}`),
      place,
      ...(ranLast
        ? [item("$(add) Next turn", "addTurn"), item("$(save) Save as example", "saveExample")]
        : []),
      ...(skill && !canDebug(skill) ? [] : [item("$(debug-alt) Debug", "debugTurn")]),
    ];
  }
}

/** In the project, taking the turns above again would do their work twice, so the user decides. */
async function keepsOldCode({ scratch }: Plan, outdated: string[]): Promise<boolean> {
  if (scratch) return false;
  const [again, onward] = ["Start Again", "Go On with the Old Code"];
  const choice = await vscode.window.showWarningMessage(
    `${firstOf(outdated)} changed after the first turn.`,
    { modal: true, detail: "To use the new code, the turns above must run again in your project." },
    again,
    onward,
  );
  if (!choice) throw new vscode.CancellationError();
  return choice === onward;
}
