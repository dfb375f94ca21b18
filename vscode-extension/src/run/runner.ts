import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { messageOf, UserError } from "../errors";
import { toLocation } from "../locations";
import { reportingErrors, setContext } from "../messages";
import type { Frame, RunEvent, RunReply, Skill, Turn } from "../protocol";
import { RowsView } from "../rowsView";
import { saveFiles } from "../saving";
import type { Executor } from "../server/execute";
import { duration, oneLine, refusalText } from "../text";
import { attachDebugger } from "./debugger";
import { runRows } from "./rows";
import { errorText, functionOf, isOfCommand, resultText, verdict, type Manner, type Run } from "./run";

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

  /** A whole run, which ends with its last turn. */
  async play(skill: Skill, manner: Manner, turns: Turn[]): Promise<void> {
    const run = await this.begin(skill, { ...manner, open: turns.length > 1 });
    this.output.show(true);
    for (const turn of turns) {
      if (!(await this.take(run, turn)).open) break;
    }
    await this.end(run);
  }

  /** Ends the run before it. It starts with its first turn. */
  async begin(skill: Skill, manner: Manner): Promise<Run> {
    await saveFiles();
    const before = this.last;
    this.cancel();
    this.cancellation = new vscode.CancellationTokenSource();
    const run: Run = (this.last = {
      id: randomUUID(),
      skill,
      manner,
      turns: [],
      calls: new Map(),
      isOpen: false,
    });
    this.output.clear();
    if (before) await this.end(before);
    return run;
  }

  async take(run: Run, input: Turn): Promise<RunReply> {
    if (run !== this.last) throw new vscode.CancellationError();
    const { skill, manner, id } = run;
    const { debug = false, ...options } = manner;
    const turn: Run["turns"][number] = { input };
    const observer = {
      id,
      token: this.cancellation.token,
      onEvent: (event: RunEvent) => this.onEvent(run, event),
    };
    run.turns.push(turn);
    run.isOpen = false;
    this.output.appendLine(`▶ ${skill.name}: ${oneLine(input.prompt)}`);
    await this.show(run);
    if (!debug) this.view.reveal();
    // An example's own prompt may hold words that stand for folders.
    const first = {
      skill: skill.uri,
      ...(manner.example === undefined && input),
      ...options,
      inspect: debug,
    };
    try {
      turn.reply = await (run.turns.length === 1
        ? this.executor.execute("cskill.run", first, observer)
        : this.executor.execute("cskill.nextTurn", input, observer));
      run.isOpen = turn.reply.open;
      run.calls = new Map(turn.reply.calls.map((call) => [call.id, call]));
      return turn.reply;
    } catch (error) {
      run.abandoned = messageOf(error);
      throw error;
    } finally {
      if (run === this.last) {
        this.output.appendLine(turn.reply ? summary(turn.reply) : `\n■ ${run.abandoned ?? ""}`);
        await this.show(run);
        if (debug) this.view.reveal();
      }
    }
  }

  async end(run: Run): Promise<void> {
    if (!run.isOpen) return;
    run.isOpen = false;
    await this.executor.execute("cskill.endRun", { id: run.id });
  }

  async again(run = this.last): Promise<void> {
    if (run)
      await this.play(
        run.skill,
        run.manner,
        run.turns.map(({ input }) => input),
      );
  }

  cancel(): void {
    this.cancellation.cancel();
  }

  async saveAsExample(): Promise<void> {
    const run = this.last;
    if (!run?.turns.at(-1)?.reply) throw new UserError("There is no finished run to save.");
    const refusal = (name?: string) =>
      this.executor.execute("cskill.saveExample", { id: run.id, name, dryRun: true });
    await saveFiles(({ path }) => path.endsWith("/examples.toml"));
    await refusal();
    const name = await vscode.window.showInputBox({
      title: `Save Run as an Example of ${run.skill.name}`,
      prompt: "The example's name",
      value: oneLine(run.turns[0]?.input.prompt ?? "", 40),
      validateInput: (text) =>
        text.trim() ? refusal(text.trim()).then(() => undefined, refusalText) : "Enter a name.",
    });
    if (!name) return;
    // The server ends a run in a scratch copy, to learn which files it changed.
    if (run.manner.scratch) run.isOpen = false;
    const saved = await this.executor.execute("cskill.saveExample", { id: run.id, name: name.trim() });
    const { uri, range } = toLocation(saved.location);
    await vscode.window.showTextDocument(uri, { selection: range });
  }

  dispose(): void {
    this.cancel();
    this.view.dispose();
    this.output.dispose();
  }

  private async show(run: Run): Promise<void> {
    this.view.show(runRows(run), run.skill.name);
    await setContext("run", run.turns.at(-1)?.reply || run.abandoned ? "finished" : "running");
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
        run.calls.set(event.call, { ...event, id: event.call });
        void this.show(run);
        break;
      case "inspector": {
        const { cancellation } = this;
        const session = { stop: () => cancellation.cancel(), restart: () => this.again(run) };
        void reportingErrors(() => attachDebugger(run.skill, event, session));
        break;
      }
    }
  }
}

function summary(reply: RunReply): string {
  const { error, result, durationMs, truncated, notes } = reply;
  return [
    truncated ? "\n(The rest of the output was dropped.)\n" : "",
    `■ ${verdict(reply)} after ${duration(durationMs)}`,
    // A command's result has streamed already.
    ...(error ? [errorText(error)] : isOfCommand(reply) ? [] : [resultText(result)]),
    ...(error?.frames.map((frame) => frameLine(frame, reply)) ?? []),
    ...notes.map((note) => `Note: ${note}`),
  ].join("\n");
}

/** With the whole path, since the output panel links no other. */
function frameLine(frame: Frame, reply: RunReply): string {
  const { uri, range } = toLocation(frame.location);
  const place = `${uri.fsPath}:${range.start.line + 1}:${range.start.character + 1}`;
  return `    at ${functionOf(frame, reply)} (${place})`;
}
