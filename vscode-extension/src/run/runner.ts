import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { toLocation } from "../locations";
import { reportingErrors, setContext } from "../messages";
import type { Frame, RunEvent, RunReply, Skill, Turn, TurnReply } from "../protocol";
import { RowsView } from "../rowsView";
import { saveFiles } from "../saving";
import type { Executor, Observer } from "../server/execute";
import { duration, oneLine, refusalText } from "../text";
import { attachDebugger } from "./debugger";
import { runRows } from "./rows";
import { requestOf, type Plan, type WholePlan } from "./plan";
import { errorText, functionOf, isOfCommand, resultText, takenPlan, verdict, type Run } from "./run";

/** Runs one skill at a time, and shows the run in its view and in an output panel. */
export class Runner implements vscode.Disposable {
  last: Run | undefined;

  private readonly view = new RowsView("cskill.lastRun");
  private readonly output = vscode.window.createOutputChannel("Code Skills: Run");
  private cancellation = new vscode.CancellationTokenSource();

  constructor(private readonly executor: Executor) {}

  /** Fails as the run would if it cannot start, so that nobody writes a prompt in vain. */
  async requireRunnable(skill: Skill, debug: boolean): Promise<void> {
    await this.executor.execute("cskill.run", { skill: skill.uri, inspect: debug, dryRun: true });
  }

  /** With the turns that its example has now, if it has none of its own. */
  async whole(plan: Plan): Promise<WholePlan> {
    if (plan.turns) return { ...plan, turns: plan.turns };
    await saveFiles(isExamples);
    const asked = { skill: plan.skill.uri, example: plan.example, dryRun: true } as const;
    return { ...plan, turns: (await this.executor.execute("cskill.run", asked)).turns ?? [] };
  }

  /** A whole run, which ends with its last turn. */
  async play(plan: Plan, debug: boolean): Promise<void> {
    const whole = await this.whole(plan);
    const run = await this.begin(plan, debug ? "debugged" : "whole");
    this.output.show(true);
    await this.send(run, whole.turns, (observer) =>
      this.executor.execute("cskill.run", { ...requestOf(whole), inspect: debug }, observer),
    );
  }

  /** Ends the run before it. It starts with its first turn. */
  async begin(plan: Plan, manner: Run["manner"]): Promise<Run> {
    await saveFiles();
    const before = this.last;
    this.cancel();
    this.cancellation = new vscode.CancellationTokenSource();
    const run: Run = (this.last = {
      id: randomUUID(),
      plan,
      manner,
      turns: [],
      calls: new Map(),
      isOpen: false,
    });
    this.output.clear();
    if (before) await this.end(before);
    return run;
  }

  /** The next turn of a run that goes by turns. */
  take(run: Run, turn: Turn): Promise<RunReply> {
    return this.send(run, [turn], (observer) =>
      run.turns.length === 1
        ? this.executor.execute("cskill.run", { ...requestOf(takenPlan(run)), open: true }, observer)
        : this.executor.execute("cskill.nextTurn", turn, observer),
    );
  }

  /** The files of its code that have changed since it began, or nothing if the server no longer holds it. */
  async outdatedIn({ id }: Run): Promise<string[] | undefined> {
    await saveFiles();
    const reply = await this.executor.execute("cskill.nextTurn", { id, dryRun: true }).catch(() => undefined);
    return reply?.outdated;
  }

  async end(run: Run): Promise<void> {
    if (!run.isOpen) return;
    run.isOpen = false;
    await this.executor.execute("cskill.endRun", { id: run.id });
  }

  async again(run = this.last): Promise<void> {
    if (run)
      await this.play(run.manner === "by turns" ? takenPlan(run) : run.plan, run.manner === "debugged");
  }

  cancel(): void {
    this.cancellation.cancel();
  }

  async saveAsExample(): Promise<void> {
    const run = this.last;
    if (typeof run?.ending !== "object") throw new UserError("There is no finished run to save.");
    const refusal = (name?: string) =>
      this.executor.execute("cskill.saveExample", { id: run.id, name, dryRun: true });
    await saveFiles(isExamples);
    await refusal();
    const name = await vscode.window.showInputBox({
      title: `Save Run as an Example of ${run.plan.skill.name}`,
      prompt: "The example's name",
      value: oneLine(run.turns[0]?.input.prompt ?? "", 40),
      validateInput: (text) =>
        text.trim() ? refusal(text.trim()).then(() => undefined, refusalText) : "Enter a name.",
    });
    if (!name) return;
    // The server ends a run in a scratch copy, to learn which files it changed.
    if (run.plan.scratch) run.isOpen = false;
    const saved = await this.executor.execute("cskill.saveExample", { id: run.id, name: name.trim() });
    const { uri, range } = toLocation(saved.location);
    await vscode.window.showTextDocument(uri, { selection: range });
  }

  dispose(): void {
    this.cancel();
    this.view.dispose();
    this.output.dispose();
  }

  private async send(
    run: Run,
    inputs: Turn[],
    request: (observer: Observer) => Promise<RunReply>,
  ): Promise<RunReply> {
    if (run !== this.last) throw new vscode.CancellationError();
    const isDebugged = run.manner === "debugged";
    const turns = inputs.map((input): Run["turns"][number] => ({ input }));
    const { token } = this.cancellation;
    run.turns.push(...turns);
    Object.assign(run, { isOpen: false, ending: undefined });
    this.output.appendLine(
      `▶ ${run.plan.skill.name}: ${inputs.map(({ prompt }) => oneLine(prompt)).join(" ▶ ")}`,
    );
    await this.show(run);
    if (!isDebugged) this.view.reveal();
    try {
      const reply = await request({ id: run.id, token, onEvent: (event) => this.onEvent(run, event) });
      const replies = [...reply.earlierTurns, reply];
      for (const [at, turn] of turns.entries()) turn.reply = replies[at];
      run.calls = new Map(reply.calls.map((call) => [call.id, call]));
      run.isOpen = reply.open;
      return (run.ending = reply);
    } catch (error) {
      run.ending = messageOf(error);
      throw error;
    } finally {
      if (run === this.last) {
        this.output.appendLine(
          typeof run.ending === "object" ? summary(run.ending) : `\n■ ${run.ending ?? ""}`,
        );
        await this.show(run);
        if (isDebugged) this.view.reveal();
      }
    }
  }

  private async show(run: Run): Promise<void> {
    this.view.show(runRows(run), run.plan.skill.name);
    await setContext("run", run.ending === undefined ? "running" : "finished");
  }

  private onEvent(run: Run, event: RunEvent): void {
    if (run !== this.last) return;
    switch (event.kind) {
      case "stdout":
      case "stderr":
        this.output.append(stripVTControlCharacters(event.text));
        break;
      case "began":
        run.calls.set(event.call.id, { ...event.call, pending: true });
        void this.show(run);
        break;
      case "model":
      case "skill":
      case "planner":
      case "step":
      case "host":
        // Only the reply says where the frames of a failure are.
        run.calls.set(event.call, { ...event, id: event.call, failure: undefined });
        void this.show(run);
        break;
      case "inspector": {
        const { cancellation } = this;
        const session = { stop: () => cancellation.cancel(), restart: () => this.again(run) };
        void reportingErrors(() => attachDebugger(run.plan.skill, event, session));
        break;
      }
    }
  }
}

function isExamples({ path }: vscode.Uri): boolean {
  return path.endsWith("/examples.toml");
}

function summary(reply: RunReply): string {
  const { durationMs, truncated, notes, earlierTurns, calls } = reply;
  // A caller may go on, so the run's own failure need not show these.
  const thrown = calls.flatMap(({ name, failure, turn }) =>
    failure && turn >= reply.turn - earlierTurns.length && failure.message !== reply.error?.message
      ? [`! ${name}: ${errorText(failure)}`, ...failure.frames.map((frame) => frameLine(frame, reply))]
      : [],
  );
  return [
    truncated ? "\n(The rest of the output was dropped.)\n" : "",
    ...thrown,
    ...earlierTurns.flatMap((turn) => [`■ Turn ${turn.turn}`, ...endingLines(turn)]),
    `■ ${verdict(reply)} after ${duration(durationMs)}`,
    ...endingLines(reply),
    ...notes.map((note) => `Note: ${note}`),
  ].join("\n");
}

function endingLines(reply: TurnReply): string[] {
  const { error, result } = reply;
  if (error) return [errorText(error), ...error.frames.map((frame) => frameLine(frame, reply))];
  // A command's result has streamed already.
  return isOfCommand(reply) ? [] : [resultText(result)];
}

/** With the whole path, since the output panel links no other. */
function frameLine(frame: Frame, reply: TurnReply): string {
  const { uri, range } = toLocation(frame.location);
  const place = `${uri.fsPath}:${range.start.line + 1}:${range.start.character + 1}`;
  return `    at ${functionOf(frame, reply)} (${place})`;
}
